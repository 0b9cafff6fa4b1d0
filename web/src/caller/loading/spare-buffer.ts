/** The buffer that the last call gave back. It spares the next input of that size the cost of fresh memory. */
export class SpareBuffer {
  private spare: Uint8Array<ArrayBuffer> | undefined;

  readonly allocate = (length: number): Uint8Array<ArrayBuffer> => {
    const buffer = this.spare?.length === length ? this.spare : new Uint8Array(length);
    this.spare = undefined;
    return buffer;
  };

  keep(buffer: Uint8Array<ArrayBuffer> | undefined): void {
    this.spare = buffer ?? this.spare;
  }

  drop(): void {
    this.spare = undefined;
  }
}
