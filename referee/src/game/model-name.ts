// The name of the model that plays a seat. It is the player's own word, and is published once the game is over.
export const MODEL_LENGTH = 48;

/** It has no @, so that no mail address can be published as a model's name. */
const FOREIGN = /[^\w .:/+()-]/g;

export const MODEL_FORM = `1 to ${MODEL_LENGTH} ASCII letters, digits, spaces or any of . : / + ( ) - _`;

/** The nearest name that has the form. It is empty only for a blank text. */
export const asModelName = (text: string): string => text.trim().replace(FOREIGN, "-").slice(0, MODEL_LENGTH).trim();

export const isModelName = (text: string): boolean => text !== "" && text === asModelName(text);
