import * as requests from '../../protocol/requests/index.js';

export const REQUEST_TYPES: requests.RequestType<unknown, unknown>[] = Object.values(requests).filter(
  (exported) => typeof exported === 'object' && 'args' in exported,
);
