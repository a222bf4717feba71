const ALIGNMENT = 8;

/** Hands out parts of one buffer that is used over and over, so that large reads leave no garbage. */
export class Arena<Memory extends ArrayBufferLike> {
  private used = 0;

  constructor(
    /** Replaced by a larger one when it runs out. What was handed out before stays good. */
    public memory: Memory,
    private readonly create: (bytes: number) => Memory,
  ) {}

  readonly take = (bytes: number): Buffer => {
    if (this.used + bytes > this.memory.byteLength) {
      this.memory = this.create(Math.ceil(1.5 * (this.used + bytes)));
      this.used = 0;
    }
    const part = Buffer.from(this.memory, this.used, bytes);
    this.used += Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
    return part;
  };
}
