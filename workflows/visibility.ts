// What a person sees of a workflow in the Temporal UI.

import { defineSearchAttributeKey, type SearchAttributePair } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import {
  escapeMarkdown,
  type Hold,
  type RunView,
  SEARCH_ATTRIBUTES,
  STEERING_ADVICE,
} from '../protocol/temporal/index.js';

const STATE = defineSearchAttributeKey(SEARCH_ATTRIBUTES.state, 'KEYWORD');
const NODE = defineSearchAttributeKey(SEARCH_ATTRIBUTES.node, 'KEYWORD');

export function showState({ state, node }: RunView): void {
  for (const [key, value] of [
    [STATE, state],
    [NODE, node],
  ] as const) {
    const shown = workflowInfo().typedSearchAttributes.get(key);
    // A namespace that lacks Hal's attributes starts its workflows without them, and would refuse this.
    if (shown !== undefined && shown !== value) upsertSearchAttributes([{ key, value }]);
  }
}

export function showDetails(text: string): void {
  setCurrentDetails(escapeMarkdown(text));
}

export function inheritedAttributes(): SearchAttributePair[] {
  return workflowInfo()
    .typedSearchAttributes.getAll()
    .filter(({ key }) => key.name.startsWith('Hal') && key.name !== STATE.name);
}

export function titleOfAsking({ detail }: Hold): string {
  return `Ask a person. ${detail.replace(STEERING_ADVICE, '')}`;
}

/** Temporal limits a summary to 400 bytes. */
export function toSummary(text: string): string {
  const characters = Array.from(escapeMarkdown(text));
  const most = characters.every((character) => character <= '~') ? 240 : 90;
  return characters.length > most ? `${characters.slice(0, most).join('')}…` : characters.join('');
}
