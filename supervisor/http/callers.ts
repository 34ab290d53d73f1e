import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Writable } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { parse, serialize } from 'cookie';
import type { ServerConfig } from '../../protocol/config/supervisor.js';
import { HalError } from '../../protocol/errors.js';
import {
  type Actor,
  bearerOf,
  isLinkCode,
  type SignIn,
  type TokenHolder,
  type Tokens,
} from '../core/index.js';
import type { RequestGuard } from './admission/guard.js';
import { isFromOwnPage, originOf } from './origin.js';

interface Call {
  method: string;
  headers: IncomingHttpHeaders;
  raw: IncomingMessage;
}

/** Tells who makes an HTTP request: a program by its token, or a browser by its cookie. */
export class Callers {
  constructor(
    private readonly tokens: Tokens,
    private readonly guard: RequestGuard,
    private readonly config: ServerConfig,
  ) {}

  actorOf(call: Call): TokenHolder {
    const signIn = this.signInOf(call);
    // It only labels the audit trail, and grants nothing.
    const surface = call.headers['user-agent']?.startsWith('halctl/') ? 'halctl' : 'rest';
    const actor = signIn
      ? { ...this.tokens.holderOf(signIn.tokenId), surface: 'dashboard' }
      : { ...this.tokens.actorOf(call.headers.authorization), surface };
    return { ...actor, ...this.routeOf(call), address: this.guard.addressOf(call.raw) };
  }

  /** How the request has reached the supervisor. */
  routeOf({ headers, raw }: Call): Pick<Actor, 'origin' | 'isProxied'> {
    const isProxied = 'x-forwarded-for' in headers || 'x-forwarded-proto' in headers;
    return { origin: originOf(headers, raw.socket instanceof TLSSocket), isProxied };
  }

  /** A long-lived connection is authenticated only at its start, so it is closed when its token or sign-in ends. */
  closeWithAccess(call: Call, connection: Writable): void {
    this.tokens.closeOnRevoke(this.actorOf(call).tokenId, connection);
    const signIn = this.signInOf(call);
    if (signIn) this.tokens.signIns.closeAtEnd(signIn, connection);
  }

  /** Trades a token or a link's code for a Set-Cookie header. */
  signIn(call: Call): { actor: TokenHolder; cookie: string } {
    const { tokens } = this;
    const { authorization, origin } = call.headers;
    if (origin !== undefined) this.requireOwnPage(call);

    const secret = bearerOf(authorization);
    const actor = isLinkCode(secret)
      ? tokens.holderOf(tokens.signIns.spendLink(secret))
      : tokens.actorOf(authorization);
    this.endSignIn(call);
    const issued = tokens.signIns.issue('browser', actor.tokenId);
    return { actor, cookie: this.cookieFor(call, issued.secret, issued.expiresAt.getTime() - Date.now()) };
  }

  /** Gives the Set-Cookie header that removes the cookie, and the token whose sign-in it was. */
  signOut(call: Call): { tokenId: string | undefined; cookie: string } {
    this.requireOwnPage(call);
    return { tokenId: this.endSignIn(call)?.tokenId, cookie: this.cookieFor(call, '', 0) };
  }

  private endSignIn(call: Call): SignIn | undefined {
    const signIn = this.tokens.signIns.find('browser', cookieOf(call) ?? '');
    if (signIn) this.tokens.signIns.end(signIn);
    return signIn;
  }

  /** Undefined if the request is to be authenticated by its bearer token. A proxy's Basic login does not count as one. */
  private signInOf(call: Call): SignIn | undefined {
    const secret = cookieOf(call);
    if (secret === undefined || /^Bearer /i.test(call.headers.authorization ?? '')) return undefined;

    this.requireOwnPage(call);
    const signIn = this.tokens.signIns.find('browser', secret);
    if (!signIn) throw new HalError('unauthorized', 'This sign-in has ended.', 'Sign in again.');
    return signIn;
  }

  /** With no Path it goes only to the API's folder, under whatever prefix a proxy has given that. */
  private cookieFor(call: Call, secret: string, lifeMs: number): string {
    return serialize(cookieName(call), secret, {
      httpOnly: true,
      sameSite: 'strict',
      secure: (call.headers.origin ?? this.routeOf(call).origin)?.startsWith('https:'),
      maxAge: Math.round(lifeMs / 1000),
    });
  }

  private requireOwnPage({ method, headers }: Call): void {
    if (!isFromOwnPage(method, headers, this.config.public_url))
      throw new HalError('foreign_origin', "This request does not come from the dashboard's own address.");
  }
}

/** A browser keeps cookies by host and not by port, and one machine may run several supervisors. */
function cookieName({ headers }: Call): string {
  return `hal_sign_in${/:(\d+)$/.exec(headers.host ?? '')?.[0].replace(':', '_') ?? ''}`;
}

function cookieOf(call: Call): string | undefined {
  return parse(call.headers.cookie ?? '')[cookieName(call)];
}
