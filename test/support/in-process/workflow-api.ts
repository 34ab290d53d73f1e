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

function proxy(kind: 'activity' | 'local') {
  const activity = (name: string) =>
    Object.assign((...args: unknown[]) => current().callActivity(kind, name, args), {
      executeWithOptions: ({ summary }, args: unknown[]) => current().callActivity(kind, name, args, summary),
    });
  return new Proxy({}, { get: (_target, name) => activity(String(name)) });
}

export const proxyActivities = () => proxy('activity');
export const proxyLocalActivities = () => proxy('local');

export const defineSignal = (name: string) => ({ name });
export const setHandler = ({ name }, handler) => current().setHandler(name, handler);

export const condition = (isMet: () => boolean, ms?: number, options?: { summary: string }) =>
  current().waitFor(isMet, ms, options?.summary);
export const sleep = (ms: number, options?: { summary: string }) => condition(() => false, ms, options);

export const startChild = async (workflow, options) => current().startChild(workflow, options);
export const executeChild = async (workflow, options) => current().startChild(workflow, options).result();
export const continueAsNew = (...args: unknown[]) => Promise.reject(new ContinueAsNew(args));
export const isCancellation = () => false;

export const setCurrentDetails = (text: string) => void (current().details = text);
export const upsertSearchAttributes = () => {};
export const workflowInfo = () => ({
  workflowId: current().id,
  historyLength: 0,
  continueAsNewSuggested: false,
  typedSearchAttributes: { get: () => undefined, getAll: () => [] },
});
