// What a gate's finding means for a run, and what a person is told of it.
import type { Gate } from '../../../protocol/config/gates.js';
import { CHECKING_GATES, type GateOutcome } from '../../../protocol/records/gates.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import type { Hold } from '../../../protocol/temporal/index.js';

export interface Finding {
  problem: string;
  /** For a gate that names none of its own. */
  remedy: string;
}

export function nameOf({ file, command, milestone }: Gate): string {
  if (file !== undefined) return `file ${file}`;
  return command === undefined ? `milestone ${milestone}` : `command \`${oneLine(command, 80)}\``;
}

export function outcomeOf(
  gate: Gate,
  finding: Finding | null,
  { runId, forcedBy }: { runId: string; forcedBy: string | null },
): GateOutcome {
  const { level } = gate;
  const name = { gate: nameOf(gate), level };
  if (finding === null) return { ...name, effect: 'passed', message: null };

  const said = `${finding.problem} ${sentence(gate.remedy ?? finding.remedy)}`;
  if (level === 'warn') return { ...name, effect: 'warned', message: `A gate warns: ${said}` };
  if (level === 'hard') return { ...name, effect: 'held', message: `A hard gate holds the run: ${said}` };
  return forcedBy === null
    ? {
        ...name,
        effect: 'held',
        message: `A soft gate holds the run: ${said} Or pass it with \`halctl resume ${runId} --force\`.`,
      }
    : { ...name, effect: 'forced', message: `A soft gate was forced by ${forcedBy}: ${said}` };
}

/** `outcomes` is null until the gates have been checked. */
export function holdFor(gates: Gate[], outcomes: GateOutcome[] | null): Hold | null {
  if (outcomes === null)
    return {
      state: null,
      reason: CHECKING_GATES,
      detail: sentence(`Its gates are being checked: ${oneLine(gates.map(nameOf).join(', '), 300)}`),
    };

  const messages = outcomes.flatMap(({ effect, message }) => (effect === 'held' ? message : []));
  if (messages.length === 0) return null;
  return {
    state: null,
    reason: 'gate',
    detail: `${messages.join(' ')} Hal checks again by itself, and at once on \`resume\`.`,
  };
}
