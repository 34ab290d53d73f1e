import type { UseQueryResult } from '@tanstack/react-query';
import type { z } from 'zod';
import { projectsCommand } from '../../protocol/commands/index.js';
import { useAnswer } from '../api/queries.js';

export function useProjects(): UseQueryResult<z.infer<typeof projectsCommand.result>> {
  return useAnswer(
    projectsCommand,
    { limit: 1000 },
    { concerns: ({ type }) => type.startsWith('node.'), restMs: 3000, pollMs: false },
  );
}
