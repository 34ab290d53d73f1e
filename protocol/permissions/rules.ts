import * as z from 'zod';

export const SHELL_TOOL = 'bash';
export const EDIT_TOOL = 'edit';

/** Not strict, because a newer supervisor may send a node extra keys. */
export const PermissionRule = z.object({
  tool: z
    .string()
    .min(1)
    .describe(
      'The tool that a [permission rule](approvals.md#permissions) is about, such as `bash` or `edit`.',
    ),
  pattern: z.string().min(1).default('*').describe('The command, path or URL that it is about.'),
  action: z.enum(['allow', 'approver', 'ask', 'deny']).describe('`allow`, `ask`, `approver` or `deny`.'),
});
export type PermissionRule = z.infer<typeof PermissionRule>;

export type Action = PermissionRule['action'];

/** A tool call as permission rules see it. `subjects` are its command line, paths or URL. */
export const ToolUse = z.object({ tool: z.string(), subjects: z.array(z.string()) });
export type ToolUse = z.infer<typeof ToolUse>;
