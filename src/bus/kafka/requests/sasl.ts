import { Encoder } from '../kafkajs.ts';
import type { Request } from './wire.ts';

export function saslHandshakeRequest(mechanism: string): Request<{ errorCode: number; enabled: string[] }> {
  return {
    apiName: 'SaslHandshake',
    apiKey: 17,
    apiVersion: 1,
    body: new Encoder().writeString(mechanism),
    decode: (reader) => ({ errorCode: reader.int16(), enabled: reader.array(() => reader.string()) }),
  };
}

interface SaslAnswer {
  readonly errorCode: number;
  readonly message: string;
  readonly challenge: Buffer;
  /** 0 for a session that never ends. */
  readonly lifetimeMs: number;
}

export function saslAuthenticateRequest(message: Buffer): Request<SaslAnswer> {
  return {
    apiName: 'SaslAuthenticate',
    apiKey: 36,
    apiVersion: 1,
    body: new Encoder().writeBytes(message),
    decode: (reader) => ({
      errorCode: reader.int16(),
      message: reader.string(),
      challenge: reader.bytes(),
      lifetimeMs: reader.int64(),
    }),
  };
}
