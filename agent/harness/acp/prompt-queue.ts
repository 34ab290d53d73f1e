import type { AcpSessionRecord } from './session-log-store.js';

export function hasQueuedPrompts({ prompts }: AcpSessionRecord): boolean {
  return prompts.some(({ text }) => text !== null);
}

/** Joins all queued prompts into one and marks them sent, so that a crash cannot send them twice. */
export function takeQueuedPrompts(
  record: AcpSessionRecord,
  owed: Record<AcpSessionRecord['owes'][number], string[]>,
): string {
  const { owes, prompts } = record;
  const preamble = (['instructions', 'anchors'] as const).flatMap((kind) =>
    owes.includes(kind) ? owed[kind] : [],
  );
  const text = [...preamble, ...prompts.map((prompt) => prompt.text)].filter(Boolean).join('\n\n');
  record.owes = [];
  for (const prompt of prompts) prompt.text = null;
  // A leading slash would be read as a command, such as /clear.
  return text.trimStart().startsWith('/') ? `A message for you:\n\n${text}` : text;
}
