// A form for pasted text. It shows what is wrong with the text, and where.

export class TextForm {
  /** @type {HTMLTextAreaElement} */
  #field;
  /** @type {HTMLElement} */
  #problem;

  /** @param {any} form with a field named `text` @param {(text: string) => void} onSend */
  constructor(form, onSend) {
    this.#field = form.elements.text;
    this.#problem = form.querySelector(".problem");
    // A game takes the place of the one that is there. A single move, or a selection, is an edit.
    this.#field.addEventListener("paste", ({ clipboardData }) => {
      const isOneMove = /^\s*([xo]?[a-z]?\d{0,2}|[xo]?pass|\W)\s*$/i.test(
        clipboardData?.getData("text") ?? "",
      );
      if (!isOneMove && this.#field.selectionStart === this.#field.selectionEnd)
        this.#field.select();
    });
    form.addEventListener("submit", () => {
      if (this.text.trim()) onSend(this.text);
      else this.complain("There is nothing here but spaces.");
    });
  }

  get text() {
    return this.#field.value;
  }

  set text(text) {
    this.#field.value = text;
  }

  /** @param {string} message none clears the last */
  complain(message = "") {
    this.#problem.textContent = message;
    this.#field.setAttribute("aria-invalid", String(Boolean(message)));
    const line = /\bline (\d+), column \d/i.exec(message)?.[1];
    if (line) this.selectLine(Number(line));
    if (message) this.#problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} number from 1 */
  selectLine(number) {
    const [field, text] = [this.#field, this.text];
    const lines = text.split("\n");
    const end = lines.slice(0, number).join("\n").length;
    // Browsers do not scroll to a selection, so the text up to it is measured.
    field.value = text.slice(0, end);
    const depth = field.scrollHeight - field.clientHeight;
    field.value = text;
    field.focus();
    field.setSelectionRange(end - (lines[number - 1]?.length ?? 0), end);
    field.scrollTop = depth > 0 ? depth + field.clientHeight / 3 : 0;
  }
}
