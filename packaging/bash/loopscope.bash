# Completion for loopscope. Commands, options and choices are asked of the loopscope being
# completed, so they fit any version. It works with and without the bash-completion package.

# Usage: _loopscope_offer WORD... Offers those that begin with what is typed.
_loopscope_offer() {
    local word
    for word; do
        [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
    done
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
}

# Usage: _loopscope_paths COMPGEN_OPTION...
_loopscope_paths() {
    local path=${typed#[\"\']}
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@" -- "${path//\\/}")
}

# Prints each option of a command, with the name of its value if it takes one.
_loopscope_options() {
    "$program" "$command" --help 2>/dev/null | awk '
        /^[^ ]/ { is_list = /:$/ && !/^Example/ }
        is_list && /^  [-a-z]/ {
            sub(/^ +/, ""); sub(/  .*/, "")
            for (last = 1; $last ~ /,$/; last++) {}
            value = $(last + 1) ~ /^(A|[A-Z][a-z]+,?)$/ ? "" : $(last + 1)
            for (i = 1; i <= last; i++) {
                name = $i; sub(/,$/, "", name); sub(/\[=.*/, "", name)
                joined = index(name, "=")
                print joined ? substr(name, 1, joined) " " substr(name, joined + 1) : name " " value
            }
        }
        END { print "--help" }'
}

# The name of the value that an option takes; empty if it takes none. MAQAO's keys, which are
# listed with their =, may have any dashes before them.
_loopscope_value_of() {
    awk -v option="$1" '
        function bare(name) { sub(/^-+/, "", name); return name }
        $1 == option || bare($1) == bare(option) "=" { print $2; exit }' <<<"$options"
}

# A wrong value is answered with the right ones, and after any other --help ends the command.
_loopscope_choices() {
    "$program" "$command" "$1=?" --help 2>&1 >/dev/null </dev/null |
        sed -nE 's/.*expected (([^ ,]+, )*[^ ,]+) or ([^ ,.;]+)([.;].*)?$/\1 \3/p' | tr -d ,
}

_loopscope_value() {
    local value choices
    value=$(_loopscope_value_of "$1")
    case $value in
    *DIR*) _loopscope_paths -d ;;
    *FILE* | *PATH*) _loopscope_paths -f ;;
    PROGRAM | *COMMAND*) _loopscope_paths -c ;;
    *)
        if [[ $value == *\|* ]]; then
            IFS='|' read -r -a choices <<<"$value"
        else
            read -r -a choices < <(_loopscope_choices "$1")
        fi
        _loopscope_offer "${choices[@]}"
        ;;
    esac
}

# Usage: _loopscope_program INDEX. The program starts at that word.
_loopscope_program() {
    if (($1 == COMP_CWORD)); then
        _loopscope_paths -c
    elif declare -F _comp_command_offset >/dev/null; then
        # From version 2.12, which wants the words as well.
        # shellcheck disable=SC2034
        local words=("${COMP_WORDS[@]}") cword=$COMP_CWORD
        _comp_command_offset "$1"
    elif declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    else
        _loopscope_paths -f
    fi
}

# Where a directory comes first, only -- starts the program.
_loopscope_takes_bare_program() {
    [[ $usage == *PROGRAM* && $usage != *"$command DIR "* ]]
}

# Prints the index of the word at which the program starts, if that is not after the cursor. Bash
# has split the words at = and : as well, so what tells arguments apart is the space before them.
_loopscope_find_program() {
    local i word rest=$COMP_LINE is_value=''
    for ((i = 0; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if ((i > 1)) && [[ $rest == [[:space:]]* ]]; then
            if [[ ${COMP_WORDS[i - 1]} == -- ]]; then
                echo "$i"
                return
            elif [[ $is_value ]]; then
                is_value=
            elif [[ $word == -* ]]; then
                [[ ${COMP_WORDS[i + 1]-} == = ]] || is_value=$(_loopscope_value_of "$word")
            elif _loopscope_takes_bare_program && [[ ${COMP_WORDS[i + 1]-} != = ]] &&
                ((i < COMP_CWORD)); then
                echo "$i"
                return
            fi
        fi
        rest=${rest#*"$word"}
    done
}

_loopscope_operand() {
    local names
    mapfile -t names < <(cut -d ' ' -f 1 <<<"$options")
    if [[ $typed == -* ]] || { [[ -z $typed ]] && _loopscope_takes_bare_program; }; then
        _loopscope_offer "${names[@]}"
        return
    fi
    if [[ $typed ]]; then
        mapfile -t -O "${#names[@]}" names < <(sed -n 's/^--\([^ ]*=\) .*/\1/p' <<<"$options")
        _loopscope_offer "${names[@]}"
    fi
    case $usage in
    *"$command DIR "*) _loopscope_paths -d ;;
    *PROGRAM*) ((${#COMPREPLY[@]} > 0)) || _loopscope_paths -c ;;
    *BINARY*) _loopscope_paths -f ;;
    *DIR* | *BEFORE*) _loopscope_paths -d ;;
    *) [[ $typed ]] || _loopscope_offer "${names[@]}" ;;
    esac
}

_loopscope() {
    local program=${1/#\~\//$HOME/} command=${COMP_WORDS[1]-} typed=$2
    local previous=${COMP_WORDS[COMP_CWORD - 1]} commands options usage start
    COMPREPLY=()
    program=${program//\\/}
    mapfile -t commands < <("$program" --help 2>/dev/null | awk '
        /^[^ ]/ { is_list = tolower($0) ~ /commands.*:$/ }
        is_list && /^  [a-z]/ { print $1 }')
    if ((COMP_CWORD == 1)); then
        [[ $typed != -* ]] || commands=(--help --version)
        _loopscope_offer "${commands[@]}"
        return 0
    fi
    [[ " ${commands[*]} " == *" $command "* ]] || return 0

    options=$(_loopscope_options)
    usage=$("$program" "$command" --help 2>/dev/null | sed '/^$/,$d')
    start=$(_loopscope_find_program)
    if [[ $start && $usage == *PROGRAM* ]]; then
        _loopscope_program "$start"
    elif [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        _loopscope_value "$previous"
    elif [[ $previous == = && $typed ]]; then
        _loopscope_value "${COMP_WORDS[COMP_CWORD - 2]}"
    elif [[ $previous == -* && $(_loopscope_value_of "$previous") ]]; then
        _loopscope_value "$previous"
    else
        _loopscope_operand
    fi
    return 0
}

complete -F _loopscope loopscope
