import type { UseQueryResult } from '@tanstack/react-query';
import type { z } from 'zod';
import { approvalsCommand } from '../../protocol/commands/index.js';
import type { Approval, Page } from '../../protocol/records/index.js';
import { useAnswer } from '../api/queries.js';

export function useApprovals(
  filter: z.input<typeof approvalsCommand.args>,
  enabled?: boolean,
): UseQueryResult<Page<Approval>> {
  return useAnswer(approvalsCommand, filter, {
    concerns: ({ type }) => type.startsWith('approval.'),
    restMs: 200,
    enabled,
  });
}
