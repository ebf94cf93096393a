// The data that src/page/html.c put into the page: named parts, in deflated pieces.

/**
 * What browsers have built in since 2025, and several times as fast.
 * @param {string} text
 */
function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** @param {Element} element */
function inflate(element) {
  const bytes = (Reflect.get(Uint8Array, 'fromBase64') ?? fromBase64)(element.textContent);
  element.remove();
  const stream = new DecompressionStream('deflate');
  const writer = stream.writable.getWriter();
  // A fault shows on the reading side as well.
  Promise.all([writer.write(bytes), writer.close()]).catch(() => {});
  return new Response(stream.readable).arrayBuffer();
}

/**
 * Each part can be read once.
 * @param {string} name
 */
export async function readPart(name) {
  const elements = document.querySelectorAll(`script[data-part="${name}"]`);
  const pieces = await Promise.all([...elements].map(inflate));
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.byteLength, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(new Uint8Array(piece), at);
    at += piece.byteLength;
  }
  return whole;
}

/** @param {string} name */
export async function readText(name) {
  return new TextDecoder().decode(await readPart(name));
}
