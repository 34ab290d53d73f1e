import type { TranscriptEntry } from '../../../protocol/turns.js';

/** From the state of a tool's call, which both versions of opencode name alike. */
export function callStatusOf(state: { status: string } | undefined): TranscriptEntry['status'] {
  if (state?.status === 'completed') return 'passed';
  return state?.status === 'error' ? 'failed' : 'running';
}
