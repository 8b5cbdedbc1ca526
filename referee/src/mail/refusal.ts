/** An answer to the sending server. With a code in the 400s it will try again, and with one in the 500s it gives up. */
export class Refusal extends Error {
  readonly responseCode: number;

  constructor(responseCode: number, message: string) {
    super(message);
    this.responseCode = responseCode;
  }
}
