import { CHATS, N8N, type RouteConfig } from '../../../protocol/config/channels.js';
import {
  mayMatchType,
  matchDelayMs,
  type Match,
  type MatchableEvent,
  NEVER,
  readsCost,
} from '../../../protocol/routing/match.js';
import { parseMatch } from '../../../protocol/routing/parse.js';

/** These reach somebody whatever the routes say: an outcome, whatever needs a person, and a long wait. */
const ESSENTIAL = [
  '(run.done || run.failed || run.killed) && returnsTo == null',
  'approval.requested || run.waiting && reason != "approval" && reason != "budget"',
  'gate.failed && effect == "held" || usage.limited',
  'alert.raised || env.provision.failed || env.provision.manual_required && approvalId == null',
  '(run.started || run.changed && reason == "node_offline") && stuck > 30m',
];

/** Each goes to the first of its channels that a chat has. */
const DEFAULTS: [match: string, channels: string[]][] = [
  [
    'node.offline || node.degraded || env.check.fail || plan.finished && returnsTo == null || custom.*',
    ['alerts'],
  ],
  ['budget.warning || cost.forecast || gate.failed && effect != "held"', ['alerts']],
  ['run.started && returnsTo == null || run.handover || task.completed', ['dev-log', 'alerts']],
  ['env.drift.detected || env.provision.complete || agent-md.updated', ['dev-log']],
  ['job.finished', ['build-log']],
];

/** Bounds the cache, as nodes and scripts can make up any number of event types. */
const MAX_CACHED_EVENT_TYPES = 1000;

export interface Route extends RouteConfig {
  parsed: Match;
}

export interface Delivery {
  route: Route;
  delayMs: number;
}

/** For each chat, the first of `names` that it has. Its first channel stands in for a missing `alerts`. */
function targetsNamed(names: string[], targets: string[]): string[] {
  return CHATS.flatMap((chat) => {
    const own = targets.filter((target) => target.startsWith(`${chat}#`));
    const found = names.map(
      (name) =>
        own.find((target) => target === `${chat}#${name}`) ?? (name === 'alerts' ? own[0] : undefined),
    );
    return found.find((target) => target !== undefined) ?? [];
  });
}

/** Each chat's channel for alerts. With no chat, the other targets, which is n8n. */
export function alertTargetsOf(targets: string[]): string[] {
  const inChats = targetsNamed(['alerts'], targets);
  return inChats.length > 0 ? inChats : targets;
}

function routesTo(targets: string[], match: string): Route[] {
  return targets.map((target) => ({ match, target, parsed: parseMatch(match) }));
}

function defaultRoutes(targets: string[]): Route[] {
  const all = [...ESSENTIAL.map((match): [string, string[]] => [match, ['alerts']]), ...DEFAULTS];
  return all.flatMap(([match, names]) =>
    routesTo([...targetsNamed(names, targets), ...targets.filter((target) => target === N8N)], match),
  );
}

function matching(routes: Route[], event: MatchableEvent): Delivery[] {
  return routes
    .map((route) => ({ route, delayMs: matchDelayMs(route.parsed, event) }))
    .filter(({ delayMs }) => delayMs !== NEVER);
}

export class RouteTable {
  readonly routes: Route[];
  readonly costRoutes: Route[];
  private readonly fallbacks: Route[];
  private readonly byType = new Map<string, { routes: Route[]; fallbacks: Route[] }>();

  /** `targets` are the fleet's own channels or one team's, and routes to any other are left out. */
  constructor(configured: RouteConfig[] | null, targets: string[]) {
    this.routes =
      configured
        ?.filter(({ target }) => targets.includes(target))
        .flatMap(({ match, target }) => routesTo([target], match)) ?? defaultRoutes(targets);
    this.costRoutes = this.routes.filter(({ parsed }) => readsCost(parsed));
    this.fallbacks = ESSENTIAL.flatMap((match) => routesTo(alertTargetsOf(targets), match));
  }

  deliveriesOf(event: MatchableEvent): Delivery[] {
    const { routes, fallbacks } = this.candidatesFor(event.type);
    if (routes.length + fallbacks.length === 0) return [];

    const routed = matching(routes, event);
    // An immediate route and a `stuck` one do not cover each other: the second may never fire, and the first does not
    // report a long wait.
    const isCovered = ({ delayMs }: Delivery): boolean =>
      routed.some((other) => (other.delayMs === 0) === (delayMs === 0));
    return [...routed, ...matching(fallbacks, event).filter((delivery) => !isCovered(delivery))];
  }

  /** Most events are of a few types, which few routes name. */
  private candidatesFor(type: string): { routes: Route[]; fallbacks: Route[] } {
    const known = this.byType.get(type);
    if (known) return known;

    const admits = ({ parsed }: Route): boolean => mayMatchType(parsed, type);
    const candidates = { routes: this.routes.filter(admits), fallbacks: this.fallbacks.filter(admits) };
    if (this.byType.size < MAX_CACHED_EVENT_TYPES) this.byType.set(type, candidates);
    return candidates;
  }
}
