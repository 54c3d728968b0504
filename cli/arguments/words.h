/* Finding a word, or the nearest one, in a vocabulary. */
#ifndef CLI_ARGUMENTS_WORDS_H
#define CLI_ARGUMENTS_WORDS_H

/* Gives word `index`, or NULL past the last. */
typedef const char *(*vocabulary)(int index);

int word_index(vocabulary words, const char *word); /* -1 if it isn't there */

/* The word that `word` is most likely a slip for, or NULL if none is close. */
const char *nearest_word(vocabulary words, const char *word);

char *word_list(vocabulary words); /* "a, b, c"; the caller frees it */

/* Refuses `word` as a `what`, with the nearest word and all of them. Returns the exit status. */
int refuse_word(vocabulary words, const char *what, const char *word);

#endif
