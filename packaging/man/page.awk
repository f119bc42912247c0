# Usage: PROGRAM --help | awk -f page.awk sections.roff -
# Turns a help text into a manual page. write-pages sets the environment.
#
# A help text is paragraphs. The first is the usage. A line that ends with a colon heads the
# indented lines below it, which are examples, or terms with their meanings beside them.

function escaped(text,    result, i, c) {
    result = text ~ /^\./ ? "\\&" : ""
    for (i = 1; i <= length(text); i++) {
        c = substr(text, i, 1)
        result = result (c in GLYPH ? GLYPH[c] : c)
    }
    return result
}

# Options in bold, and the names of values in italics.
function styled(text,    result, word) {
    result = ""
    while (match(text, /[-A-Za-z0-9_]+/)) {
        word = substr(text, RSTART, RLENGTH)
        result = result escaped(substr(text, 1, RSTART - 1))
        text = substr(text, RSTART + RLENGTH)
        result = result (word ~ /^[A-Z][A-Z_]*$/ ? "\\fI" : "\\fB") escaped(word) "\\fR"
    }
    return result escaped(text)
}

function add(name, text) {
    body[name] = body[name] text "\n"
}

function add_term(line,    term, words) {
    if (match(line, /  +/)) {
        term = substr(line, 1, RSTART - 1)
    } else {
        # A long term leaves only one space before its meaning.
        match(line, /^(-[^ ]*, )?[^ ]+/)
        term = substr(line, 1, RLENGTH)
        split(substr(line, RLENGTH + 1), words, " ")
        if (words[1] != "" && words[1] !~ /^(A|[A-Z][a-z]+,?)$/) {
            term = term " " words[1]
        }
    }
    line = substr(line, length(term) + 1)
    sub(/^ +/, "", line)
    add(section, ".TP\n" (section == "COMMANDS" ? ".BR loopscope\\-" term " (1)" : styled(term)))
    if (line != "") {
        add(section, escaped(line))
    }
}

function start_list(heading) {
    section = tolower(heading) ~ /^example/ ? "EXAMPLES" : \
              tolower(heading) ~ /commands/ && KIND == "main" ? "COMMANDS" : "OPTIONS"
    if (toupper(heading) != section ":") {
        add(section, ".PP\n" escaped(heading))
    }
}

function is_for_this_page(pages, name,    page) {
    page = NAME
    sub(/^loopscope-/, "", page)
    pages = " " pages " "
    return index(pages, " " page " ") || index(pages, " every-" KIND " ") ||
           (index(pages, " other-" KIND " ") && !(name in extra))
}

BEGIN {
    KIND = ENVIRON["KIND"]
    NAME = ENVIRON["NAME"]
    # What roff would otherwise set as typography, which cannot be pasted into a shell.
    GLYPH["\\"] = "\\e"; GLYPH["-"] = "\\-"; GLYPH["'"] = "\\(aq"; GLYPH["`"] = "\\(ga"
    GLYPH["^"] = "\\(ha"; GLYPH["~"] = "\\(ti"; GLYPH["\""] = "\\(dq"
    section = "SYNOPSIS"
}

NR == FNR {
    if (sub(/^\.\\" @ /, "")) {
        split($0, parts, ": ")
        target = is_for_this_page(parts[2], parts[1]) ? parts[1] : ""
    } else if (target != "" && NF) {
        extra[target] = extra[target] $0 "\n"
    }
    next
}

{
    indent = match($0, /[^ ]/) - 1
    line = substr($0, indent + 1)
}

!NF {
    section = ""
    next
}

section == "SYNOPSIS" {
    sub(/^Usage: /, "", line)
    add(section, (FNR > 1 ? ".br\n" : "") styled(line))
    next
}

indent == 0 && /:$/ && section != "DESCRIPTION" {
    start_list(line)
    next
}

indent == 0 {
    if (section != "DESCRIPTION" && "DESCRIPTION" in body) {
        add("DESCRIPTION", ".PP")
    }
    section = "DESCRIPTION"
    add(section, escaped(line))
    next
}

section == "EXAMPLES" {
    add(section, escaped(substr($0, 3)))
    next
}

section == "DESCRIPTION" {
    add(section, ".br\n" escaped($0))
    next
}

{
    section = section == "" ? "OPTIONS" : section
    if (indent > 8) {
        add(section, escaped(line))
    } else {
        add_term(line)
    }
}

END {
    summary = ENVIRON["SUMMARY"]
    if (summary ~ /^[A-Z][a-z]/) {
        summary = tolower(substr(summary, 1, 1)) substr(summary, 2)
    }
    add("NAME", escaped(NAME " - " summary))
    if ("EXAMPLES" in body) {
        body["EXAMPLES"] = ".EX\n" body["EXAMPLES"] ".EE\n"
    }
    count = split(ENVIRON["RELATED"], related, " ")
    for (i = 1; i <= count; i++) {
        add("SEE ALSO", ".BR " escaped(related[i]) " (1)" (i < count ? "," : ""))
    }

    printf ".TH %s 1 %s \"%s\" \"User Commands\"\n", escaped(toupper(NAME)), ENVIRON["DATE"],
           ENVIRON["VERSION"]
    # No hyphens in the middle of options, and no stretched lines.
    print ".nr HY 0\n.nh\n.ds AD l\n.ad l"
    count = split("NAME,SYNOPSIS,DESCRIPTION,COMMANDS,OPTIONS,EXAMPLES,EXIT STATUS,ENVIRONMENT," \
                  "FILES,SEE ALSO", order, ",")
    for (i = 1; i <= count; i++) {
        if (body[order[i]] extra[order[i]] != "") {
            printf ".SH %s\n%s%s", order[i], body[order[i]], extra[order[i]]
        }
    }
}
