import type { BillProblem } from '../../../activities/index.js';

/** Its message completes "The bill of openai cannot be read: ", and holds no key. */
export class BillFailure extends Error {
  constructor(
    message: string,
    readonly hint: string,
    readonly passes: boolean = false,
    readonly retryAfterMs: number = 0,
  ) {
    super(message);
  }

  problemOf(provider: string): BillProblem {
    const { hint, passes, retryAfterMs } = this;
    return {
      message: `The bill of ${provider} cannot be read: ${this.message}.`,
      hint,
      passes,
      retryAfterMs,
    };
  }
}

export function malformed(detail: string): BillFailure {
  return new BillFailure(
    `the reply is malformed (${detail})`,
    "If base_url is set under cost.providers, check that it is the provider's API. The stored figures stay, and Hal tries again at the next poll.",
  );
}

export function outage(cause: string, retryAfterMs = 0): BillFailure {
  return new BillFailure(
    cause,
    "Hal keeps trying. If it lasts, check the provider's status page, this machine's network, and base_url under cost.providers.",
    true,
    retryAfterMs,
  );
}
