import type { TranscriptEntry } from '../../../protocol/turns.js';

export function callStatusOf(state: { status: string } | undefined): TranscriptEntry['status'] {
  if (state?.status === 'completed') return 'passed';
  return state?.status === 'error' ? 'failed' : 'running';
}
