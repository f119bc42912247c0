// The nodes, where each rank may run, and how the code was built.

function machinePage() {
  return [warningList(run.machine.warnings), blockCards(splitBlocks(run.machine.blocks))];
}
