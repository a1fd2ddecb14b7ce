// Renju's forbidden moves. A move that gives black exactly five wins. Any other is forbidden if it
// makes an overline, two fours or two threes.

const FIVE = 5;
const STEPS = [-4, -3, -2, -1, 1, 2, 3, 4];

/** @typedef {number[]} Direction rows down and columns across */

/**
 * @param {number} size @param {number[]} cells @param {number} black its mark
 * @param {Direction[]} directions
 * @returns {number[]} ascending
 */
export function forbiddenCells(size, cells, black, directions) {
  const board = [...cells];

  /** @param {number} cell @param {Direction} direction @param {number} step @returns -1 if off */
  function along(cell, [down, across], step) {
    const [row, column] = [Math.floor(cell / size) + down * step, (cell % size) + across * step];
    return Math.min(row, column) >= 0 && Math.max(row, column) < size ? row * size + column : -1;
  }

  /** Whether the cell is empty, and `test` holds with black on it.
   * @param {number} cell @param {() => boolean} test */
  function holdsAfter(cell, test) {
    if (board[cell] !== 0) return false;
    board[cell] = black;
    const holds = test();
    board[cell] = 0;
    return holds;
  }

  /** The unbroken black stones through a black one. @param {number} cell @param {Direction} way */
  function run(cell, way) {
    let [first, last] = [0, 0];
    while (board[along(cell, way, first - 1)] === black) first--;
    while (board[along(cell, way, last + 1)] === black) last++;
    return last - first + 1;
  }

  /** @param {number} cell @param {Direction} way */
  const stepsToFive = (cell, way) =>
    STEPS.filter((step) => holdsAfter(along(cell, way, step), () => run(cell, way) === FIVE));

  /** Its ends complete the same four stones. Nearer cells complete two different fours.
   * @param {number[]} fives */
  const isStraightFour = ([one, other]) => other - one === FIVE;

  /** @param {number} cell */
  const makesFive = (cell) => directions.some((way) => run(cell, way) === FIVE);

  /** A three is one allowed move short of a straight four. @param {number} cell @param {Direction} way */
  const makesThree = (cell, way) =>
    STEPS.map((step) => along(cell, way, step)).some((next) =>
      holdsAfter(
        next,
        () => isStraightFour(stepsToFive(cell, way)) && !makesFive(next) && !isFoul(next),
      ),
    );

  /** @param {number} cell a black one that makes no five @returns {boolean} */
  function isFoul(cell) {
    if (directions.some((way) => run(cell, way) > FIVE)) return true;
    const fours = directions
      .map((way) => stepsToFive(cell, way))
      .map((fives) => (isStraightFour(fives) ? 1 : fives.length));
    if (fours.reduce((sum, count) => sum + count) > 1) return true;
    const lines = directions.filter((way, i) => !fours[i] && stonesNear(cell, way) > 1);
    return lines.length > 1 && lines.filter((way) => makesThree(cell, way)).length > 1;
  }

  /** @param {number} cell @param {Direction} way */
  const stonesNear = (cell, way) =>
    STEPS.filter((step) => board[along(cell, way, step)] === black).length;

  return [...cells.keys()].filter((cell) =>
    holdsAfter(cell, () => !makesFive(cell) && isFoul(cell)),
  );
}
