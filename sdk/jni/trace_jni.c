/* trace_jni.c - the native methods of lagmap.Trace, each a thin call into liblagmap.
 *
 * They are found by name, not registered, so that a shrinker may remove those that an app never
 * calls.
 */
#include <jni.h>
#include <lagmap/android.h>
#include <lagmap/trace.h>
#include <limits.h>
#include <stdlib.h>

#include "emit.h"

#define UNUSED __attribute__((unused))

/* Starts the definition of a static method. Its own parameters follow, each after a comma. */
#define NATIVE(result, name, ...) \
	JNIEXPORT result JNICALL Java_lagmap_Trace_##name(JNIEnv *, jclass, ##__VA_ARGS__); \
	JNIEXPORT result JNICALL Java_lagmap_Trace_##name(JNIEnv *env UNUSED, jclass class UNUSED, \
							  ##__VA_ARGS__)

/* A path that fills this is too long for the system as well, so cutting never names another file.
 * Names are cut much shorter by liblagmap. */
struct text {
	char bytes[PATH_MAX + 1];
};

static bool was_given_marker;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm UNUSED, void *reserved UNUSED)
{
	was_given_marker = getenv("LAGMAP_MARKER");
	return JNI_VERSION_1_6;
}

static const char *from_java(JNIEnv *env, jbyteArray array, struct text *room)
{
	if (!array)
		return NULL;
	jsize size = (*env)->GetArrayLength(env, array);
	size = LM_MIN(size, PATH_MAX);
	(*env)->GetByteArrayRegion(env, array, 0, size, (jbyte *)room->bytes);
	room->bytes[size] = '\0';
	return room->bytes;
}

static jbyteArray to_java(JNIEnv *env, const char *text)
{
	jsize size = (jsize)strlen(text);
	jbyteArray array = (*env)->NewByteArray(env, size);
	if (array)
		(*env)->SetByteArrayRegion(env, array, 0, size, (const jbyte *)text);
	return array;
}

static jbyteArray reason(JNIEnv *env, int rc)
{
	return rc ? to_java(env, lagmap_error()) : NULL;
}

NATIVE(jbyteArray, startCapture, jbyteArray path)
{
	struct text room;
	struct lagmap_config config = { .size = sizeof(config),
					.path = from_java(env, path, &room) };
	return reason(env, lagmap_start(&config));
}

NATIVE(jbyteArray, dumpCapture, jbyteArray path)
{
	struct text room;
	return reason(env, lagmap_dump(from_java(env, path, &room)));
}

NATIVE(jbyteArray, stopCapture)
{
	return reason(env, lagmap_stop());
}

NATIVE(jboolean, startFramework, jlong tags)
{
	return lagmap_android_start(NULL, (uint64_t)tags) == 0;
}

NATIVE(void, stopFramework)
{
	lagmap_android_stop();
}

NATIVE(jbyteArray, frameworkStatus)
{
	return to_java(env, lagmap_android_status());
}

NATIVE(jint, divertedWrites)
{
	return (jint)lagmap_private_diverted_writes();
}

NATIVE(void, beginNamed, jbyteArray name)
{
	struct text room;
	atrace_begin_body(from_java(env, name, &room));
}

NATIVE(void, endNamed)
{
	atrace_end_body();
}

NATIVE(void, count, jbyteArray name, jlong value)
{
	struct text room;
	atrace_int64_body(from_java(env, name, &room), value);
}

/* On Android every app can open the marker, and a shipped one must not pay two system calls a
 * method while nothing records. So methods go to a marker only if one was named. */
static bool wants_methods(void)
{
	return lm_epoch() || was_given_marker;
}

NATIVE(void, beginMethod, jint id)
{
	if (wants_methods())
		lagmap_private_method_begin((uint32_t)id);
}

NATIVE(void, endMethod, jint id)
{
	if (wants_methods())
		lagmap_private_method_end((uint32_t)id);
}
