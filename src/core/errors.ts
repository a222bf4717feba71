export type ErrorCode =
  | 'usage'
  | 'contract'
  | 'file'
  | 'schema'
  | 'limit'
  | 'unreachable'
  | 'denied'
  | 'storage'
  | 'corrupt'
  | 'busy'
  | 'fenced'
  | 'gone'
  | 'tie-out';

/** A fault that a person can act on. The message says where, what was seen and what to do. */
export class SentinelError extends Error {
  override readonly name = 'SentinelError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  /** Whether the same call may succeed later with nothing changed. */
  get retriable(): boolean {
    return this.code === 'unreachable' || this.code === 'busy';
  }
}

export function hasCode(error: unknown, code: ErrorCode): error is SentinelError {
  return error instanceof SentinelError && error.code === code;
}
