import { shorten } from '../../../protocol/text.js';

/** Anchors are in every request after a compaction, and must not fill the context that it has freed. */
const GOAL_CHARACTERS = 8000;
const MESSAGES_CHARACTERS = 8000;
export const PINNED_CHARACTERS = 8000;

export interface Anchors {
  goal: string;
  /** Both oldest first. */
  messages: string[];
  pinned: string[];
}

export function describePinned(pinned: string[]): string[] {
  return pinned.length === 0
    ? []
    : ['A person has pinned these notes for every session of this project:', ...pinned];
}

/** The newest that fit. */
function describeMessages(messages: string[]): string[] {
  const kept: string[] = [];
  let room = MESSAGES_CHARACTERS;
  for (const message of messages.toReversed()) {
    if (room < Math.min(message.length, 100)) break;
    kept.unshift(shorten(message, room));
    room -= message.length;
  }
  const left = messages.length - kept.length;
  const heading = `A person has added these instructions, oldest first${left > 0 ? `, after ${left} that are left out here` : ''}:`;
  return kept.length === 0 ? [] : [heading, ...kept];
}

export function describeAnchors({ goal, messages, pinned }: Anchors): string {
  return [
    'Your conversation was shortened. The following still applies, whatever its summary says. Do not repeat what is done.',
    'Your goal:',
    shorten(goal, GOAL_CHARACTERS),
    ...describeMessages(messages),
    ...describePinned(pinned),
  ].join('\n\n');
}
