import type { Diagnosis } from '../../../protocol/commands/index.js';

type Check = Diagnosis['check'];

export function pass(check: Check, subject: string | null, detail: string): Diagnosis {
  return { check, subject, status: 'pass', detail, hint: null };
}

export function note(check: Check, subject: string | null, detail: string, hint: string): Diagnosis {
  return { check, subject, status: 'note', detail, hint };
}

export function fail(check: Check, subject: string | null, detail: string, hint: string): Diagnosis {
  return { check, subject, status: 'fail', detail, hint };
}

export function orPass(found: Diagnosis[], check: Check, detail: string): Diagnosis[] {
  return found.length > 0 ? found : [pass(check, null, detail)];
}
