import { useMutation, type UseMutationResult } from '@tanstack/react-query';
import type { z } from 'zod';
import type { Command } from '../../protocol/commands/index.js';
import { call } from './client.js';
import { cache } from './queries.js';

/** Gives a command that changes something, and then reads the page again. */
export function useChange<Args extends z.ZodObject, Result>(
  command: Command<Args, Result>,
): UseMutationResult<Result, Error, z.input<Args>> {
  return useMutation({
    mutationFn: (input) => call(command, input),
    // Also after a refusal, which often means that the page was behind.
    onSettled: () => void cache.invalidateQueries(),
  });
}
