import { HalError } from '../../protocol/errors.js';
import { ModelRates } from './model-rates.js';
import { type Harness, SESSION_MARKER } from './port.js';

/** Replaces a harness that was removed from the config, so that its sessions can still be stopped and handed over. */
export function placeholderHarness(name: string): Harness {
  const error = new HalError(
    'harness_failed',
    `The harness ${name} is no longer in the agent's config.`,
    'Put it back, or hand the run to another with `restart --harness`.',
  );
  const refuse = (): Promise<never> => Promise.reject(error);
  const nothing = async (): Promise<void> => {};
  const none = async (): Promise<never[]> => [];

  return {
    offer: { name, version: null, problem: error.explanation, capabilities: null },
    sessionMarker: SESSION_MARKER,
    rates: new ModelRates(),
    prepare: nothing,
    run: nothing,
    create: refuse,
    prompt: refuse,
    anchor: () => {},
    close: () => {},
    interrupt: nothing,
    asks: none,
    answer: nothing,
    inspect: refuse,
    history: none,
    listUserSessions: none,
    attachCommand: () => null,
    release: nothing,
    checkModels: refuse,
    parentOf: async () => null,
    transcript: refuse,
    todos: none,
  };
}
