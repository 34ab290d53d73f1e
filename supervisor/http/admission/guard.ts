import type { IncomingMessage } from 'node:http';
import { TLSSocket } from 'node:tls';
import proxyAddr from '@fastify/proxy-addr';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import type { Logger } from '../../../platform/log.js';
import type { ServerConfig } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { isLoopback } from '../../../protocol/http/loopback.js';
import { isWeakToken, TOKEN_PATTERN } from '../../../protocol/tokens.js';
import { type TokenHolder, WrongSecret } from '../../core/index.js';
import { RateLimited } from './refusals.js';
import { UnauthenticatedConnections } from './unauthenticated.js';

const WRONG_TOKENS_A_MINUTE = 10;
/** A client may use this many seconds' worth of requests in one burst. */
const RATE_WINDOW_SEC = 10;

/** Authenticates and rate-limits every request and WebSocket, before its body is read. */
export class RequestGuard {
  readonly unauthenticated: UnauthenticatedConnections;
  private readonly guesses = new RateLimiterMemory({ points: WRONG_TOKENS_A_MINUTE, duration: 60 });
  private readonly requests: RateLimiterMemory;
  private readonly admitted = new WeakSet<IncomingMessage>();
  private readonly isProxy: (address: string, hop: number) => boolean;

  constructor(
    private readonly config: ServerConfig,
    speaksTls: boolean,
    private readonly log: Logger,
  ) {
    this.unauthenticated = new UnauthenticatedConnections(speaksTls);
    this.requests = new RateLimiterMemory({
      points: config.requests_per_second * RATE_WINDOW_SEC,
      duration: RATE_WINDOW_SEC,
    });
    this.isProxy = proxyAddr.compile(config.trusted_proxies);
  }

  /** The client's address, also behind a trusted proxy. */
  addressOf(request: IncomingMessage): string {
    return request.socket.remoteAddress === undefined ? '' : proxyAddr(request, this.isProxy);
  }

  isEncrypted({ socket, headers }: IncomingMessage): boolean {
    const isProxied = this.isProxy(socket.remoteAddress ?? '', 0);
    return isProxied
      ? /^(https|wss)/.test(String(headers['x-forwarded-proto']))
      : socket instanceof TLSSocket;
  }

  /** It goes by the connection's own address, as a header can say anything. */
  refusePlainText({ socket }: IncomingMessage): void {
    const address = socket.remoteAddress ?? '';
    if (
      socket instanceof TLSSocket ||
      this.config.allow_plain_text ||
      isLoopback(address) ||
      this.isProxy(address, 0)
    )
      return;
    throw new HalError('plain_text', 'The supervisor takes no plain text from other machines.');
  }

  /** `identify` tells who calls, and throws if it cannot. An address whose tokens are wrong too often has to wait. */
  async admit<Holder>(request: IncomingMessage, identify: () => Holder): Promise<Holder> {
    const address = this.addressOf(request);
    // Counted beforehand, or many guesses at once would all be judged before the first was counted.
    const isCounted = this.couldBeGuessed(request);
    if (isCounted) await this.countGuess(address);

    try {
      const holder = identify();
      if (isCounted) void this.guesses.reward(address);
      this.admitted.add(request);
      this.unauthenticated.release(request.socket);
      return holder;
    } catch (error) {
      await this.countIfUnauthenticated(request);
      if (!(error instanceof WrongSecret)) throw error;

      if (!isCounted) await this.countGuess(address);
      this.log.warn({ address }, 'A token was wrong.');
      throw error;
    }
  }

  /** Reads and writes are counted separately, so that a polling script cannot block `pause`, `halt` or `kill`. */
  async countFor({ tokenId }: TokenHolder, { method }: IncomingMessage): Promise<void> {
    await this.count(`${tokenId}/${method === 'GET' || method === 'HEAD'}`, 'This token');
  }

  async countIfUnauthenticated(request: IncomingMessage): Promise<void> {
    if (!this.admitted.has(request)) await this.count(this.addressOf(request), 'This address');
  }

  private async count(key: string, who: string): Promise<void> {
    const waitMs = await consume(this.requests, key);
    const message = `${who} has made more than ${this.requests.points} requests in ${RATE_WINDOW_SEC} seconds.`;
    if (waitMs !== undefined)
      throw new RateLimited(message, waitMs, 'The limit is server.requests_per_second.');
  }

  private async countGuess(address: string): Promise<void> {
    const waitMs = await consume(this.guesses, address);
    if (waitMs !== undefined)
      throw new RateLimited('This address has sent too many wrong tokens.', waitMs, 'Check the token first.');
  }

  /**
   * A valid token passes even from a rate-limited address, or one bad client would lock out everyone behind its proxy.
   * A weak server.auth_token gets no such exemption, as it could then be brute-forced.
   */
  private couldBeGuessed({ headers: { authorization = '' } }: IncomingMessage): boolean {
    return (
      /^Bearer /i.test(authorization) &&
      !TOKEN_PATTERN.test(authorization) &&
      isWeakToken(this.config.auth_token)
    );
  }
}

/** Undefined while the key is within its limit. */
async function consume(limiter: RateLimiterMemory, key: string): Promise<number | undefined> {
  return limiter.consume(key).then(
    () => undefined,
    (refusal: unknown) =>
      refusal instanceof RateLimiterRes ? refusal.msBeforeNext : Promise.reject(refusal),
  );
}
