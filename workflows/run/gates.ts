import type { GateOutcome } from '../../protocol/records/gates.js';
import type { RunView } from '../../protocol/temporal/index.js';
import { step } from '../steps.js';
import { showDetails } from '../visibility.js';
import type { RunContext } from './context.js';

/** One round: waits until it is due, and checks each gate. */
export async function passGates(
  { mailbox, fence }: RunContext,
  { round, names, dueAt }: NonNullable<RunView['gates']>,
): Promise<void> {
  showDetails(`Its gates are: ${names.join(', ')}.`);
  const milliseconds = dueAt - Date.now();
  if (milliseconds > 0 && (await mailbox.wait({ milliseconds, summary: 'Wait, and check the gates again' })))
    return;

  const outcomes: GateOutcome[] = [];
  for (const [index, name] of names.entries()) {
    const answer = await mailbox.untilSettled(`Check the gate: ${name}`, (steps) =>
      steps.checkGate(fence, round, index),
    );
    if (answer.status === 'interrupted') return;
    outcomes.push(answer.outcome);
  }

  const verdict = outcomes.some(({ effect }) => effect === 'held')
    ? 'Keep the run waiting.'
    : 'Open the gates.';
  const title = [verdict, ...outcomes.flatMap(({ message }) => message ?? [])].join(' ');
  await step(title).recordGates(fence, round, outcomes);
}
