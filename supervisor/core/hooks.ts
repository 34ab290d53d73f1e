/** A point at which a lower group lets higher ones take part. Its handlers run in the caller's transaction. */
export interface Hook<Args extends unknown[], Result = void> {
  /** Only carries the types. */
  signature?(...args: Args): Result;
}

export interface HookHandler {
  hook: object;
  handle(...args: unknown[]): unknown;
}

export function defineHook<Args extends unknown[], Result = void>(): Hook<Args, Result> {
  return {};
}

export function on<Args extends unknown[], Result>(
  hook: Hook<Args, Result>,
  handle: NoInfer<(...args: Args) => Result>,
): HookHandler {
  return { hook, handle };
}

/** Calls each hook's handlers in the order in which their capabilities are listed. */
export class Hooks {
  private readonly handlers = new Map<object, HookHandler[]>();

  /** The assembly calls this once, before anything starts. */
  install(handlers: HookHandler[]): void {
    for (const handler of handlers)
      this.handlers.set(handler.hook, [...(this.handlers.get(handler.hook) ?? []), handler]);
  }

  call<Args extends unknown[], Result>(hook: Hook<Args, Result>, ...args: NoInfer<Args>): Result[];
  call(hook: object, ...args: unknown[]): unknown[] {
    return this.handlers.get(hook)?.map((handler) => handler.handle(...args)) ?? [];
  }
}
