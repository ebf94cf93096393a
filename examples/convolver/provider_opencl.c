/* provider_opencl.c - an OpenCL device, with staged copies. Its runtime is loaded on demand. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "provider.h"
#include "system.h"

#define MOST_PLATFORMS 16

/* clang-format off */
#define CALLS(X) \
	X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) \
	X(clCreateCommandQueue) X(clCreateProgramWithSource) X(clBuildProgram) X(clCreateKernel) \
	X(clCreateBuffer) X(clSetKernelArg) X(clEnqueueWriteBuffer) X(clEnqueueNDRangeKernel) \
	X(clEnqueueReadBuffer) X(clFlush) X(clFinish) X(clGetEventInfo) \
	X(clGetEventProfilingInfo) X(clReleaseEvent) X(clReleaseMemObject) X(clReleaseKernel) \
	X(clReleaseProgram) X(clReleaseCommandQueue) X(clReleaseContext)
/* clang-format on */

struct device_slot {
	cl_mem job, result;
	cl_event computed, copied_back;
};

struct opencl {
	struct provider base;
#define DECLARE(name) __typeof__(name) *(name);
	CALLS(DECLARE)
	cl_device_id device;
	cl_context context;
	cl_command_queue queue;
	cl_program program;
	cl_kernel kernel;
	cl_mem taps;
	struct device_slot slots[SLOTS];
};

static const char source[] =
	"struct job { long stamp; float windows[CHANNELS][TAPS - 1 + FRAMES]; };\n"
	"struct result { long stamp; float samples[CHANNELS][FRAMES]; };\n"
	"kernel void convolve(global const float *taps, global const struct job *job,\n"
	"                     global struct result *result)\n"
	"{\n"
	"    int frame = get_global_id(0), channel = get_global_id(1);\n"
	"    float sum = 0;\n"
	"    for (int tap = 0; tap < TAPS; tap++)\n"
	"        sum += taps[tap] * job->windows[channel][TAPS - 1 - tap + frame];\n"
	"    result->samples[channel][frame] = sum;\n"
	"    if (!frame && !channel)\n"
	"        result->stamp = job->stamp;\n"
	"}\n";

static void forget_events(struct opencl *cl, struct device_slot *slot)
{
	if (slot->computed)
		cl->clReleaseEvent(slot->computed);
	if (slot->copied_back)
		cl->clReleaseEvent(slot->copied_back);
	slot->computed = slot->copied_back = NULL;
}

static void wait_for_slots(struct provider *provider)
{
	struct opencl *cl = (struct opencl *)provider;
	cl->clFinish(cl->queue);
}

static bool submit(struct provider *provider, int position)
{
	struct opencl *cl = (struct opencl *)provider;
	struct device_slot *slot = &cl->slots[position];
	const size_t items[] = { FRAMES, CHANNELS };
	forget_events(cl, slot);
	if (cl->clEnqueueWriteBuffer(cl->queue, slot->job, CL_FALSE, 0, sizeof(struct job),
				     &provider->jobs[position], 0, NULL, NULL) ||
	    cl->clSetKernelArg(cl->kernel, 1, sizeof(cl_mem), &slot->job) ||
	    cl->clSetKernelArg(cl->kernel, 2, sizeof(cl_mem), &slot->result) ||
	    cl->clEnqueueNDRangeKernel(cl->queue, cl->kernel, 2, NULL, items, NULL, 0, NULL,
				       &slot->computed) ||
	    cl->clEnqueueReadBuffer(cl->queue, slot->result, CL_FALSE, 0, sizeof(struct result),
				    &provider->results[position], 0, NULL, &slot->copied_back) ||
	    cl->clFlush(cl->queue)) {
		/* What was enqueued may still be reading the slot. */
		wait_for_slots(provider);
		return false;
	}
	return true;
}

static enum progress poll_slot(struct provider *provider, int position, int64_t *device_ns)
{
	struct opencl *cl = (struct opencl *)provider;
	const struct device_slot *slot = &cl->slots[position];
	cl_int status;
	if (cl->clGetEventInfo(slot->copied_back, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status),
			       &status, NULL))
		return DEVICE_LOST;
	if (status != CL_COMPLETE)
		return status < 0 ? FAILED : RUNNING;
	cl_ulong start, end;
	if (!cl->clGetEventProfilingInfo(slot->computed, CL_PROFILING_COMMAND_START, sizeof(start),
					 &start, NULL) &&
	    !cl->clGetEventProfilingInfo(slot->computed, CL_PROFILING_COMMAND_END, sizeof(end),
					 &end, NULL))
		*device_ns = (int64_t)(end - start);
	return COMPLETE;
}

static void destroy(struct provider *provider)
{
	struct opencl *cl = (struct opencl *)provider;
	if (cl->queue)
		wait_for_slots(provider);
	for (struct device_slot *slot = cl->slots; slot < cl->slots + SLOTS; slot++) {
		forget_events(cl, slot);
		if (slot->job)
			cl->clReleaseMemObject(slot->job);
		if (slot->result)
			cl->clReleaseMemObject(slot->result);
	}
	if (cl->taps)
		cl->clReleaseMemObject(cl->taps);
	if (cl->kernel)
		cl->clReleaseKernel(cl->kernel);
	if (cl->program)
		cl->clReleaseProgram(cl->program);
	if (cl->queue)
		cl->clReleaseCommandQueue(cl->queue);
	if (cl->context)
		cl->clReleaseContext(cl->context);
	free(cl);
}

static bool load_runtime(struct opencl *cl)
{
#define IMPORT(name) { #name, &cl->name },
	const struct import imports[] = { CALLS(IMPORT){ 0 } };
	return load_library("libOpenCL.so.1", imports,
			    "install an OpenCL runtime, such as Debian's pocl-opencl-icd");
}

/* A GPU if there is one. */
static bool find_device(struct opencl *cl)
{
	static const cl_device_type choices[] = { CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL };
	cl_platform_id platforms[MOST_PLATFORMS];
	cl_uint count = 0;
	if (cl->clGetPlatformIDs(MOST_PLATFORMS, platforms, &count))
		count = 0;
	for (size_t choice = 0; choice < COUNT(choices); choice++)
		for (cl_uint i = 0; i < count && i < MOST_PLATFORMS; i++)
			if (!cl->clGetDeviceIDs(platforms[i], choices[choice], 1, &cl->device,
						NULL))
				return true;
	return fail("OpenCL has no device; install a runtime, such as Debian's pocl-opencl-icd");
}

static void describe(struct opencl *cl)
{
	char name[256] = "?";
	cl_device_type type = 0;
	cl->clGetDeviceInfo(cl->device, CL_DEVICE_NAME, sizeof(name), name, NULL);
	cl->clGetDeviceInfo(cl->device, CL_DEVICE_TYPE, sizeof(type), &type, NULL);
	snprintf(cl->base.description, sizeof(cl->base.description), "OpenCL device %s (type %s)",
		 name,
		 type & CL_DEVICE_TYPE_GPU   ? "GPU"
		 : type & CL_DEVICE_TYPE_CPU ? "CPU"
					     : "accelerator");
}

static cl_int build_kernel(struct opencl *cl)
{
	const char *text = source;
	char options[64];
	snprintf(options, sizeof(options), "-DCHANNELS=%d -DFRAMES=%d -DTAPS=%d", CHANNELS, FRAMES,
		 TAPS);
	cl_int error;
	cl->context = cl->clCreateContext(NULL, 1, &cl->device, NULL, NULL, &error);
	if (!error)
		cl->queue = cl->clCreateCommandQueue(cl->context, cl->device,
						     CL_QUEUE_PROFILING_ENABLE, &error);
	if (!error)
		cl->program = cl->clCreateProgramWithSource(cl->context, 1, &text, NULL, &error);
	if (!error)
		error = cl->clBuildProgram(cl->program, 1, &cl->device, options, NULL, NULL);
	if (!error)
		cl->kernel = cl->clCreateKernel(cl->program, "convolve", &error);
	return error;
}

static cl_int make_buffers(struct opencl *cl, const struct filter *filter)
{
	cl_int error;
	cl->taps = cl->clCreateBuffer(cl->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
				      sizeof(filter->taps), (void *)filter->taps, &error);
	for (struct device_slot *slot = cl->slots; !error && slot < cl->slots + SLOTS; slot++) {
		slot->job = cl->clCreateBuffer(cl->context, CL_MEM_READ_ONLY, sizeof(struct job),
					       NULL, &error);
		if (!error)
			slot->result = cl->clCreateBuffer(cl->context, CL_MEM_WRITE_ONLY,
							  sizeof(struct result), NULL, &error);
	}
	return error ? error : cl->clSetKernelArg(cl->kernel, 0, sizeof(cl_mem), &cl->taps);
}

static bool set_up(struct opencl *cl, const struct filter *filter)
{
	if (!load_runtime(cl) || !find_device(cl))
		return false;
	describe(cl);
	cl_int error = build_kernel(cl);
	if (!error)
		error = make_buffers(cl, filter);
	if (error)
		return fail("%s: cannot set up: error %d", cl->base.description, error);
	/* Runtimes finish compiling at the first launch, which must not be a real block's. */
	if (!submit(&cl->base, 0))
		return fail("%s: cannot run the kernel", cl->base.description);
	wait_for_slots(&cl->base);
	return true;
}

struct provider *opencl_provider_create(const struct filter *filter)
{
	struct opencl *cl = allocate(sizeof(*cl));
	if (!cl)
		return NULL;
	cl->base = (struct provider){ .path = LAGMAP_RT_PATH_STAGED_COPIES,
				      .submit = submit,
				      .poll = poll_slot,
				      .wait = wait_for_slots,
				      .destroy = destroy };
	if (set_up(cl, filter))
		return &cl->base;
	destroy(&cl->base);
	return NULL;
}
