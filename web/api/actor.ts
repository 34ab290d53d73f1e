import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import type { z } from 'zod';
import { type Command, mayRunCommand, whoamiCommand } from '../../protocol/commands/index.js';
import { codeOf } from '../../protocol/errors.js';
import { call } from './client.js';
import { cache } from './queries.js';

export type Actor = z.infer<typeof whoamiCommand.result>;

const KEY = [whoamiCommand.name];

export const ActorContext = createContext<Actor>({ name: '', access: 'viewer', team: null });

/** It only decides what is shown. The supervisor checks each command itself. */
export function useMay(command: Pick<Command, 'access' | 'fleetWide'>): boolean {
  return mayRunCommand(use(ActorContext), command);
}

export function isSignedOut(error: unknown): boolean {
  return codeOf(error) === 'unauthorized';
}

/** Null if nobody is signed in. */
export function useActor(enabled: boolean): UseQueryResult<Actor | null> {
  return useQuery({
    queryKey: KEY,
    queryFn: () =>
      call(whoamiCommand, {}).catch((error) => (isSignedOut(error) ? null : Promise.reject(error))),
    refetchInterval: ({ state }) => state.status === 'error' && 2000,
    meta: { concerns: () => false },
    enabled,
  });
}

export async function signedIn(): Promise<void> {
  await cache.invalidateQueries({ queryKey: KEY });
}

/** The next person at this browser is to see nothing of the last one's. */
export function signedOut(): void {
  cache.setQueryData(KEY, null);
  cache.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== whoamiCommand.name });
}
