import * as z from 'zod';

/** `hal_`, the token's id, and 192 random bits. Invites have this shape too. */
export const TOKEN_PATTERN = /hal_[a-z\d]{7}_[\da-f]{48}/;

/** Whether a token is short or repetitive enough to be guessed. */
export function isWeakToken(token: string): boolean {
  return token.length < 24 || new Set(token).size < 10;
}

export const TokenAccess = z.enum(['viewer', 'operator', 'admin', 'node']);
export type TokenAccess = z.infer<typeof TokenAccess>;

/** A token or an invite, without its secret. */
export const Token = z.object({
  id: z.string(),
  name: z.string(),
  access: z.enum([...TokenAccess.options, 'invite']),
  team: z.string().nullable().default(null),
  nodeId: z
    .string()
    .nullable()
    .default(null)
    .describe('An existing node that an agent with this token may register as'),
  succeeds: z
    .string()
    .nullable()
    .default(null)
    .describe('The id of the token that it replaces. It may register as any node that used that one'),
  createdBy: z.string(),
  createdAt: z.string(),
  revokedAt: z.string().nullable(),
  /** Only an invite has these two. */
  expiresAt: z.string().nullable(),
  usesLeft: z.number().nullable(),
});
export type Token = z.infer<typeof Token>;

/** The actor names that server.auth_token and Hal itself use. */
const RESERVED_NAMES = ['admin', 'timeout', 'handover', 'hal', 'sighup'];

/** ASCII only, so that no name can look like another, and too short to hold a token. */
export const tokenName = z
  .string()
  .max(50, 'must be at most 50 characters')
  .regex(/^[a-z\d][\w.@-]*$/i, 'must begin with a letter or a digit, and hold only those and . _ @ -')
  .refine(
    (name) => !RESERVED_NAMES.includes(name.toLowerCase()),
    `must not be one that Hal itself uses (${RESERVED_NAMES.join(', ')})`,
  );
