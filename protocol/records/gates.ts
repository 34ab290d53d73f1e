import * as z from 'zod';

/** A queued run's `reason` while its gates are being checked. If a gate holds it, the reason becomes `gate`. */
export const CHECKING_GATES = 'checking_gates';

export const GateLevel = z.enum(['hard', 'soft', 'warn']);

export const GateOutcome = z.object({
  gate: z.string().describe('What must hold, as in "file PLAN.md"'),
  level: GateLevel,
  effect: z.enum(['passed', 'held', 'forced', 'warned']),
  message: z.string().nullable().describe('What is wrong, and the remedy'),
});
export type GateOutcome = z.infer<typeof GateOutcome>;
