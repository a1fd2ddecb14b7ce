/** @param {string} id @returns {any} an element that index.html is known to have */
export const byId = (id) => document.getElementById(id);
