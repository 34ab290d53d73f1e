import { expect, test } from '@jest/globals';
import type { TranscriptEntry } from '../../protocol/turns.js';
import { TranscriptTracker } from './transcript-tracker.js';

function poll(total: number, ...entries: [TranscriptEntry['role'], string, TranscriptEntry['status']?][]) {
  return {
    total,
    truncated: false,
    entries: entries.map(([role, text, status]) => ({ at: '', role, text, status })),
  };
}

test('only what is new is told, also when the window moves on', () => {
  const tracker = new TranscriptTracker('s');
  expect(tracker.newUpdates(poll(2, ['user', 'Go.'], ['assistant', 'I wi']), true)).toMatchObject([
    { sessionUpdate: 'user_message_chunk', content: { text: 'Go.' } },
    { sessionUpdate: 'agent_message_chunk', content: { text: 'I wi' } },
  ]);
  expect(
    tracker.newUpdates(poll(3, ['assistant', 'I will.'], ['tool', 'bash ls\n(running)', 'running']), false),
  ).toMatchObject([
    { sessionUpdate: 'agent_message_chunk', content: { text: 'll.' } },
    { sessionUpdate: 'tool_call', toolCallId: 's/2', title: 'bash ls', status: 'in_progress' },
  ]);
  expect(
    tracker.newUpdates(poll(3, ['assistant', 'I will.'], ['tool', 'bash ls\n``` a', 'failed']), false),
  ).toMatchObject([
    {
      sessionUpdate: 'tool_call_update',
      toolCallId: 's/2',
      status: 'failed',
      content: [{ content: { text: '````\n``` a\n````' } }],
    },
  ]);
});
