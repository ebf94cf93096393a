/* framework.c - the native side of the stand-in for android.os.Trace, over that for libcutils. */
#include <jni.h>
#include <stdint.h>

extern _Atomic uint64_t atrace_enabled_tags;
void atrace_begin_body(const char *name);
void atrace_end_body(void);

jlong Java_android_os_Trace_nativeGetEnabledTags(void);
void Java_android_os_Trace_nativeBegin(JNIEnv *env, jclass class, jstring name);
void Java_android_os_Trace_nativeEnd(void);

jlong Java_android_os_Trace_nativeGetEnabledTags(void)
{
	return (jlong)atrace_enabled_tags;
}

void Java_android_os_Trace_nativeBegin(JNIEnv *env, jclass class, jstring name)
{
	(void)class;
	const char *text = (*env)->GetStringUTFChars(env, name, NULL);
	atrace_begin_body(text);
	(*env)->ReleaseStringUTFChars(env, name, text);
}

void Java_android_os_Trace_nativeEnd(void)
{
	atrace_end_body();
}
