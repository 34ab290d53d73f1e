// Which proxy, if any, a connection takes. Each client library reads the variables in its own way or not at all, so all ask here.
import { BlockList, isIP } from 'node:net';
import { HalError } from '../../protocol/errors.js';
import { isLoopback, isWildcardAddress } from '../../protocol/http/loopback.js';

const PROXY_VARIABLE = /^(https?|all)_proxy$/i;
const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '::1'];
/** `URL` rewrites `::ffff:127.0.0.1` in hexadecimal, so this is matched as a range. */
const MAPPED_LOOPBACK = '::ffff:127.0.0.0/104';

export function hasProxy(env: NodeJS.ProcessEnv = process.env): boolean {
  return Object.entries(env).some(([name, value]) => value && PROXY_VARIABLE.test(name));
}

/** Undefined for a direct connection. `ws:` counts as `http:`, and `wss:` as `https:`. */
export function proxyFor(address: string | URL, env: NodeJS.ProcessEnv = process.env): URL | undefined {
  const { protocol, hostname, port } = new URL(address);
  const isSecure = protocol === 'https:' || protocol === 'wss:';
  const variable = [isSecure ? 'https_proxy' : 'http_proxy', 'all_proxy'].find((name) => valueOf(name, env));
  const host = withoutBrackets(hostname);
  if (!variable || isLoopback(host) || isInRange(host, MAPPED_LOOPBACK) || isWildcardAddress(host))
    return undefined;

  const exemptions =
    valueOf('no_proxy', env)
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  const isExempt = exemptions.some((entry) => exempts(entry, host, port || (isSecure ? '443' : '80')));
  return isExempt ? undefined : parseProxy(valueOf(variable, env), variable);
}

/** For an error about a connection: the address, and its proxy without the login. */
export function describeRoute(address: string, shownAs: string = address): string {
  const proxy = proxyFor(address);
  return proxy ? `${shownAs} (through the proxy ${proxy.host})` : shownAs;
}

/**
 * For other programs. Many, such as opencode and curl, would send what is meant for this machine to the proxy.
 * If `env` is to be laid over `inherited`, it keeps that one's exemptions unless it has its own.
 */
export function withDirectLoopback<Env extends NodeJS.ProcessEnv>(
  env: Env,
  inherited: NodeJS.ProcessEnv = {},
): Env {
  const hasOwnList = (env.no_proxy ?? env.NO_PROXY) !== undefined;
  if (!hasProxy(env) && !hasOwnList) return env;
  const extended = (list: string = ''): string =>
    list === '*' ? list : [...new Set([...list.split(','), ...LOOPBACK_NAMES])].filter(Boolean).join(',');
  const { no_proxy: lower, NO_PROXY: upper } = hasOwnList ? env : inherited;
  return { ...env, no_proxy: extended(lower || upper), NO_PROXY: extended(upper || lower) };
}

function valueOf(variable: string, env: NodeJS.ProcessEnv): string {
  return (env[variable] || env[variable.toUpperCase()] || '').trim();
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** An entry is `*`, a domain with all below it, an IP address or a range, and may have a port. */
function exempts(entry: string, host: string, port: string): boolean {
  const [, written = entry, onlyPort = port] = /^([^:]+|\[.+\]):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (written === '*') return true;
  if (isIP(host)) return isInRange(host, withoutBrackets(written));
  return `.${host}`.endsWith(`.${written.replace(/^\*?\./, '')}`);
}

function isInRange(address: string, range: string): boolean {
  const [family, width] = isIP(address) === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [, network = '', bits = width] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address) || Number(bits) > width) return false;

  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}

/** The error leaves out the value, which may hold a password. */
function parseProxy(value: string, variable: string): URL {
  const address = value.includes('://') ? value : `http://${value}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new HalError(
    'bad_config',
    `${variable} is not the address of an HTTP proxy.`,
    'Write it as http://proxy:3128, with any login percent-encoded, or list the host in no_proxy.',
  );
}
