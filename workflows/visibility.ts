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

/** Temporal takes 400 bytes, with the payload's own header. */
const SUMMARY_BYTES = 360;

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

/** Shortens before it escapes, so that no span of code is left open. */
export function toSummary(text: string): string {
  const characters = Array.from(text);
  for (let length = 120; ; length -= 10) {
    const summary = escapeMarkdown(
      characters.length > length ? `${characters.slice(0, length).join('')}…` : text,
    );
    if (new TextEncoder().encode(JSON.stringify(summary)).length <= SUMMARY_BYTES) return summary;
  }
}
