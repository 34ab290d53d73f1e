import { keepPreviousData, QueryClient, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { z } from 'zod';
import type { Command } from '../../protocol/commands/index.js';
import { call } from './client.js';
import type { Freshness } from './refresher.js';

/** Load, context use and spend change with no event that the page follows. */
const POLL_MS = 10_000;

// A browser that has no network can still reach a supervisor on its own machine.
export const cache = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: 'always', refetchOnWindowFocus: false },
    mutations: { networkMode: 'always' },
  },
});

interface Options extends Freshness {
  pollMs?: number | false;
  enabled?: boolean;
  /** While the answer to another input is on its way, go on showing the last one. */
  keepLast?: boolean;
}

/** A command's answer, kept current. */
export function useAnswer<Args extends z.ZodObject, Result>(
  command: Command<Args, Result>,
  input: z.input<Args>,
  { pollMs = POLL_MS, enabled = true, keepLast, ...freshness }: Options = {},
): UseQueryResult<Result> {
  return useQuery({
    queryKey: [command.name, input],
    queryFn: () => call(command, input),
    refetchInterval: pollMs,
    meta: freshness,
    enabled,
    ...(keepLast && { placeholderData: keepPreviousData }),
  });
}
