/* Counts the words of a text on a second thread. It has no tracing calls, and one slow line. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

static char text[30000];

static void *count_words(void *context)
{
	size_t *words = context;
	prctl(PR_SET_NAME, "counter");
	for (size_t i = 0; i < strlen(text); i++)
		*words += text[i] == ' ';
	return NULL;
}

int main(void)
{
	for (size_t i = 0; i + 1 < sizeof(text); i++)
		text[i] = i % 5 ? 'a' : ' ';
	size_t words = 0;
	pthread_t counter;
	if (pthread_create(&counter, NULL, count_words, &words) || pthread_join(counter, NULL))
		return 1;
	printf("%zu words\n", words);
	return 0;
}
