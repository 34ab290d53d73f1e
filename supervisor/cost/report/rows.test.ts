import { expect, test } from '@jest/globals';
import { billerOf } from './rows.js';

test.each([
  ['google/gemini-2.5-pro', 'google'],
  ['google-vertex/gemini-2.5-pro', 'google'],
  ['google-vertex-anthropic/claude-sonnet-4-5@20250929', 'google'],
  ['anthropic/claude-sonnet-4-5', 'anthropic'],
  ['openrouter/google-vertex/gemini', 'openrouter'],
])('%s is billed by %s', (model, provider) => {
  expect(billerOf(model)).toBe(provider);
});
