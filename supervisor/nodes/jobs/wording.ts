import { describeJobEnd, type JobEnd } from '../../../protocol/events/index.js';
import type { EndedJob } from './jobs.js';

/** What a session reads when a job that it asked for has ended. */
export function wakeMessage(end: EndedJob): string {
  return `Your job ${end.jobId}, \`${end.command}\`, ${describeJobEnd(end)}. ${describeOutput(end)}`;
}

export function describeOutput({ output }: JobEnd): string {
  return output ? `Its output ends:\n\n${output}` : 'It printed nothing.';
}
