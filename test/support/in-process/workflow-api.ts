// Takes the place of @temporalio/workflow, so that the real workflows run as plain async functions.
// It replays nothing: test/workflows/ and the system tests hold them to a real Temporal.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Execution } from './execution.js';

export const executions = new AsyncLocalStorage<Execution>();

function current() {
  const execution = executions.getStore();
  if (!execution) throw new Error('This is not a workflow.');
  return execution;
}

export class ApplicationFailure extends Error {
  constructor(
    message: string,
    readonly type: string,
  ) {
    super(message);
  }
}
export class ActivityFailure extends Error {}
export class ContinueAsNew extends Error {
  constructor(readonly args: unknown[]) {
    super('continued as new');
  }
}

const proxy =
  (kind: 'activity' | 'local') =>
  ({ summary }) =>
    new Proxy(
      {},
      {
        get:
          (_target, name) =>
          (...args: unknown[]) =>
            current().callActivity(kind, String(name), args, summary),
      },
    );

export const proxyActivities = proxy('activity');
export const proxyLocalActivities = proxy('local');

export const setDefaultSignalHandler = (handler) => void (current().onSignal = handler);

export const condition = (isMet: () => boolean, ms?: number, options?: { summary: string }) =>
  current().waitFor(isMet, ms, options?.summary);
export const sleep = (ms: number, options?: { summary: string }) => condition(() => false, ms, options);

export const executeChild = (workflow, options) => current().executeChild(workflow, options);
export const continueAsNew = (...args: unknown[]) => Promise.reject(new ContinueAsNew(args));

export const setCurrentDetails = (text: string) => void (current().details = text);
export const upsertSearchAttributes = () => {};
export const workflowInfo = () => ({
  workflowId: current().id,
  historyLength: 0,
  continueAsNewSuggested: false,
  typedSearchAttributes: { get: () => undefined, getAll: () => [] },
});
