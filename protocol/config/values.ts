import * as z from 'zod';

export const MAKE_TOKEN = `node -p "crypto.randomBytes(24).toString('hex')"`;

/** Also accepts a numeric string, which is what `${NAME}` expands to. */
export function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess(
    (value) =>
      typeof value === 'string' && /^\s*-?(\d+\.?\d*|\.\d+)\s*$/.test(value) ? Number(value) : value,
    schema,
  );
}

export const flag = z.preprocess(
  (value) => (value === 'true' || value === 'false' ? value === 'true' : value),
  z.boolean(),
);

export const port = numeric(z.number().int().min(1).max(65_535));
export const count = numeric(z.number().int().min(0));
export const positiveCount = numeric(z.number().int().min(1));
export const dollars = numeric(z.number().min(0).max(1e9));
export const percent = numeric(z.number().min(1).max(100));

/** At most the 24 days that a Node timer can hold. */
export const seconds = numeric(z.number().positive().max(2_000_000));
export const minutes = numeric(z.number().positive().max(34_000));

export const text = z.string().regex(/\S/, 'must not be empty');

export const schemaAddress = z
  .string()
  .optional()
  .describe("The file's JSON Schema, for [editors](configuration.md#editors). Hal does not read it.");
export const webAddress = z.url({ protocol: /^https?$/ });

export const timezone = z
  .string()
  .refine(isTimezone, 'must be the name of a time zone, such as "Asia/Seoul"');

function isTimezone(timeZone: string): boolean {
  try {
    // Temporal accepts zone names, but not offsets.
    return /^[a-z]/i.test(new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone);
  } catch {
    return false;
  }
}

/** An API key or a token of another service. */
export const secret = z
  .string()
  .refine((value) => !/^[\s.…]*$/.test(value), { error: 'is empty or a placeholder', abort: true })
  .regex(/^[!-~]+$/, 'may hold only ASCII letters, digits and punctuation');

export const token = z
  .string({ error: `needs a secret. Make one with: ${MAKE_TOKEN}` })
  .refine((value) => !/^[\s.…]*$/.test(value), {
    error: `is empty or a placeholder. Make one with: ${MAKE_TOKEN}`,
    abort: true,
  })
  .regex(/^[!-~]+$/, 'may hold only ASCII letters, digits and punctuation, as it travels in an HTTP header');

export const projectName = z
  .string()
  .max(200)
  .regex(/^[^\p{Cc}/]+$/u, 'must not be empty, or hold a slash or a control character');
