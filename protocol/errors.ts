import * as z from 'zod';

interface ErrorKind {
  status: number;
  /** The default hint. The code that throws may give a better one. */
  hint: string;
  /** Whether the same call, repeated unchanged, may succeed. */
  retryable?: true;
}

export const ERRORS = {
  bad_config: { status: 400, hint: 'Correct the file, then run `halctl config check`.' },
  bad_backup: { status: 400, hint: 'Nothing was replaced. Copy the file again, or take an earlier backup.' },
  bad_role: { status: 400, hint: 'Correct the file. docs/roles.md describes it.' },
  bad_frame: { status: 400, hint: 'Send JSON text frames of at most 1 MiB, as docs/wire.md describes.' },
  bad_request: { status: 400, hint: 'See `halctl help`, or /api/v1/openapi.json.' },
  no_goal: { status: 400, hint: 'Give one: `halctl start <project> "<goal>"`.' },
  unauthorized: {
    status: 401,
    hint: "Use a token from `halctl token create`, or the supervisor's server.auth_token.",
  },
  unknown_invite: {
    status: 401,
    hint: 'Copy the whole line again, or get a new one with `halctl node invite`.',
  },
  invite_used: {
    status: 401,
    hint: 'Get a new one with `halctl node invite`; --uses admits several machines.',
  },
  invite_expired: { status: 401, hint: 'Get a new one with `halctl node invite`.' },
  invite_revoked: { status: 401, hint: 'Get a new one with `halctl node invite`.' },
  link_spent: { status: 401, hint: 'Get a new one with `halctl dashboard`, or sign in with a token.' },
  foreign_origin: {
    status: 403,
    hint: 'Behind a proxy, set server.public_url to the address in the browser. A script sends a token.',
  },
  plain_text: {
    status: 403,
    hint: "Use https:// or wss://, with the pin from the supervisor's log. On a network that you trust, set server.allow_plain_text.",
  },
  wrong_pin: {
    status: 502,
    hint: 'No token was sent. If the supervisor has a new certificate, take the pin from its log; else something stands in between.',
  },
  forbidden: { status: 403, hint: 'Use a token with a higher access level.' },
  unknown_route: { status: 404, hint: 'The routes are listed in /api/v1/openapi.json.' },
  unknown_project: { status: 404, hint: '`halctl nodes` lists the projects of each node.' },
  unknown_node: { status: 404, hint: '`halctl nodes` lists the nodes.' },
  unknown_role: { status: 404, hint: '`halctl role list` lists the roles.' },
  unknown_team: { status: 404, hint: "Name one under `teams` in the supervisor's config." },
  unknown_backup: { status: 404, hint: 'Make one with `halctl backup`.' },
  unknown_token: { status: 404, hint: '`halctl token list` lists the tokens.' },
  unknown_target: { status: 404, hint: 'Name a project, a run or a session. `halctl runs` lists the runs.' },
  unknown_channel: { status: 404, hint: "Name one under `channels` in the supervisor's config." },
  stale_button: { status: 409, hint: 'Nothing was done. `halctl status` shows how things stand.' },
  unknown_approval: { status: 404, hint: '`halctl approvals` lists the pending ones.' },
  approval_closed: { status: 409, hint: 'Nothing is left to do. To change course, use `halctl inject`.' },
  ambiguous_target: { status: 409, hint: 'Name one of them exactly.' },
  project_busy: {
    status: 409,
    hint: 'Steer that run with `halctl inject`, or end it with `halctl kill`. Or start with --queue or --worktree.',
  },
  unknown_plan: { status: 404, hint: '`halctl plan list` lists the plans.' },
  plan_finished: { status: 409, hint: '`halctl plan show` says how its tasks stand.' },
  node_in_use: {
    status: 409,
    hint: 'Move its runs with `halctl node drain`, and push its work. --force leaves both behind.',
  },
  cannot_move: { status: 409, hint: 'Let it finish where it is, or end it with `halctl kill`.' },
  checkout_failed: { status: 409, hint: 'Mend the repository or its remote, then try again.' },
  behind_milestone: {
    status: 409,
    hint: 'Bring the milestone into the checkout, then set the status to in_progress and to done again.',
  },
  looks_secret: {
    status: 409,
    hint: 'Take each out of the files and the commits.',
  },
  personal_content: {
    status: 409,
    hint: "Take it out of the run's commits, or push those yourself.",
  },
  branch_taken: { status: 409, hint: 'Choose another with --branch, or build on that one with --base.' },
  pack_changed: { status: 409, hint: 'Nothing was installed. Look at it again with `halctl role add`.' },
  stale_revision: { status: 409, hint: 'Get the manifest again, make your change in that, and send it.' },
  confirmation_needed: {
    status: 409,
    hint: 'Repeat it with --confirm, or give the run a fresh session with `halctl restart`.',
  },
  run_finished: { status: 409, hint: 'Start a new run with `halctl start`.' },
  no_session: { status: 409, hint: '`halctl status` says what the run is waiting for.' },
  no_snapshot: {
    status: 409,
    hint: "`halctl status` says whether the run has begun. An ended run's snapshots go after retention_days.",
  },
  superseded: { status: 409, hint: 'Nothing to do: a later command replaced this step.' },
  name_taken: { status: 409, hint: 'Choose another name, or `halctl token revoke` that token first.' },
  secret_not_kept: {
    status: 409,
    hint: 'If it was lost, find it with `halctl token list`, revoke it, and make another.',
  },
  node_conflict: { status: 409, hint: 'Give each agent its own `name` and its own `data_dir`.' },
  directory_locked: { status: 409, hint: 'End the run of the other agent, or stop that agent.' },
  data_folder_locked: {
    status: 409,
    hint: 'Stop that process. To run a second one beside it, set another `data_dir` or HAL_HOME.',
  },
  data_folder_newer: { status: 409, hint: 'Upgrade Hal-o-swarm, or set another `data_dir`.' },
  data_folder_in_use: {
    status: 409,
    hint: 'Restore into an empty `data_dir`, or add --force, which keeps the database under another name.',
  },
  upgrade_running: { status: 409, hint: '`halctl node upgrades` shows how it stands.' },
  port_in_use: { status: 409, hint: 'Stop the program that uses the port, or set another one.' },
  too_slow: { status: 408, hint: 'Send the whole request at once.' },
  too_large: { status: 413, hint: 'Put long text in a file in the project, and name that file.' },
  idempotency_mismatch: { status: 422, hint: 'Use a new Idempotency-Key for each different request.' },
  bad_directory: { status: 422, hint: 'Name the top folder of a git repository.' },
  unknown_base: { status: 422, hint: 'Name a branch, a tag or a commit, such as main or origin/main.' },
  missing_program: { status: 422, hint: "Install it on the node, on the agent's PATH." },
  unknown_model: {
    status: 422,
    hint: 'The harness on the node lists its models, as `opencode models` does.',
  },
  unknown_harness: { status: 422, hint: '`halctl nodes` lists the harnesses of each node.' },
  harness_unfit: {
    status: 422,
    hint: 'Choose another with --harness. docs/harnesses.md says what each can do.',
  },
  harness_unavailable: {
    status: 409,
    hint: 'Mend that on the node, which tries again by itself, or choose another with --harness.',
  },
  unknown_request: { status: 422, hint: 'Upgrade hal-agent on the node.' },
  setup_failed: { status: 422, hint: "Mend the project's `setup`, then `halctl resume` to repeat it." },
  rate_limited: { status: 429, hint: 'Wait for the seconds that Retry-After gives.', retryable: true },
  permission_denied: {
    status: 500,
    hint: "Let the program's user read and write that path, on a file system that is not read-only.",
  },
  record_damaged: { status: 500, hint: 'Restore the file, or move it away.' },
  snapshot_failed: { status: 500, hint: 'Mend the repository or free some disk, then `halctl resume`.' },
  upgrade_failed: { status: 500, hint: 'The node keeps the agent that it has. Its log says more.' },
  harness_failed: { status: 500, hint: "See the logs under harnesses/ in the agent's data folder." },
  demo_failed: { status: 500, hint: 'Without --once the demo stays up, so that you can look at its runs.' },
  internal: { status: 500, hint: "This is a bug in Hal-o-swarm. The program's log has the details." },
  node_offline: { status: 503, hint: 'Start hal-agent on the node, or check its network.' },
  record_missing: {
    status: 503,
    hint: 'Try again in a moment: the supervisor gives the node what it has lost.',
    retryable: true,
  },
  harness_restarting: { status: 503, hint: 'Try again in a moment.', retryable: true },
  temporal_unavailable: { status: 503, hint: 'Check the `temporal` section of the config.', retryable: true },
  unreachable: { status: 503, hint: 'Start it with `halctl up`, or check --url.', retryable: true },
  timeout: { status: 504, hint: 'Try again.', retryable: true },
  storage_failed: { status: 507, hint: 'Free some space on the disk of the data folder.', retryable: true },
} satisfies Record<string, ErrorKind>;

export type ErrorCode = keyof typeof ERRORS;

export const ErrorBody = z.object({ code: z.string(), message: z.string(), hint: z.string().default('') });
export type ErrorBody = z.infer<typeof ErrorBody>;

/** The body of an HTTP error response. */
export const Refusal = z.object({ error: ErrorBody });

/** A failure that a person can act on: the message is the cause, and the hint is the fix. */
export class HalError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string = ERRORS[code].hint,
  ) {
    super(message);
  }

  /** Rebuilds an error that another process sent. A code from a newer version counts as `internal`. */
  static fromBody({ code, message, hint }: ErrorBody): HalError {
    return new HalError(isErrorCode(code) ? code : 'internal', message, hint || undefined);
  }

  static from(error: unknown): HalError {
    if (error instanceof HalError) return error;
    if (/^(EACCES|EPERM|EROFS)$/.test(codeOf(error) ?? ''))
      return new HalError('permission_denied', messageOf(error));
    return new HalError(isStorageFailure(error) ? 'storage_failed' : 'internal', messageOf(error));
  }

  get status(): number {
    return ERRORS[this.code].status;
  }

  get retryable(): boolean {
    return 'retryable' in ERRORS[this.code];
  }

  /** Like `retryable`, but also true for an offline node: the outbox retries that, and an activity does not. */
  get isTemporary(): boolean {
    return this.retryable || this.code === 'node_offline';
  }

  get explanation(): string {
    return `${this.message} ${this.hint}`;
  }

  toBody(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

function isErrorCode(code: string): code is ErrorCode {
  return Object.hasOwn(ERRORS, code);
}

export function isStorageFailure(error: unknown): boolean {
  return /^(ENOSPC|EDQUOT|EFBIG|SQLITE_(FULL|IOERR|BUSY|READONLY))/.test(codeOf(error) ?? '');
}

function fieldOf(error: unknown, name: string): string | undefined {
  const value: unknown = typeof error === 'object' && error !== null ? Reflect.get(error, name) : undefined;
  return typeof value === 'string' ? value : undefined;
}

export function messageOf(error: unknown): string {
  return fieldOf(error, 'message') ?? String(error);
}

/** The `path` of a file system error. */
export function pathOf(error: unknown): string | undefined {
  return fieldOf(error, 'path');
}

/** The `code` of a system error, such as ENOENT, or of a HalError. */
export function codeOf(error: unknown): string | undefined {
  return fieldOf(error, 'code');
}
