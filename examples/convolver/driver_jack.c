/* driver_jack.c - letting a JACK server call the callback.
 *
 * The library is loaded when asked for. The few calls are declared here, since the headers of
 * JACK 1, JACK 2 and PipeWire come in packages that exclude each other, over one ABI.
 */
#include "engine.h"

#define NO_START_SERVER 1
#define PORT_IS_OUTPUT 2

struct jack {
	void *(*client_open)(const char *name, int options, int *status, ...);
	int (*client_close)(void *client);
	uint32_t (*get_sample_rate)(void *client);
	uint32_t (*get_buffer_size)(void *client);
	void *(*port_register)(void *client, const char *name, const char *type,
			       unsigned long flags, unsigned long buffer_size);
	void *(*port_get_buffer)(void *port, uint32_t frames);
	int (*set_process_callback)(void *client, int (*process)(uint32_t, void *), void *context);
	void (*on_shutdown)(void *client, void (*shut_down)(void *), void *context);
	int (*activate)(void *client);

	struct engine *engine;
	void *client, *ports[CHANNELS];
	atomic_bool has_lost_server;
};

static int process(uint32_t frames, void *context)
{
	struct jack *jack = context;
	float *out[CHANNELS];
	for (int channel = 0; channel < CHANNELS; channel++)
		out[channel] = jack->port_get_buffer(jack->ports[channel], frames);
	engine_callback(jack->engine, out, frames);
	return 0;
}

static void shut_down(void *context)
{
	struct jack *jack = context;
	jack->has_lost_server = true;
	jack->engine->is_over = true;
}

static bool connect_to_server(struct jack *jack)
{
#define IMPORT(name) \
	{ \
		"jack_" #name, &jack->name \
	}
	const struct import imports[] = {
		IMPORT(client_open),
		IMPORT(client_close),
		IMPORT(get_sample_rate),
		IMPORT(get_buffer_size),
		IMPORT(port_register),
		IMPORT(port_get_buffer),
		IMPORT(set_process_callback),
		IMPORT(on_shutdown),
		IMPORT(activate),
		{ 0 },
	};
	if (!load_library("libjack.so.0", imports, "install JACK, such as Debian's jackd2"))
		return false;
	int status;
	jack->client = jack->client_open("convolver", NO_START_SERVER, &status);
	return jack->client || fail("no JACK server answers; start one, such as with "
				    "`jackd -d dummy -r 48000 -p 128`");
}

/* The ports are left unconnected: the output is loud noise. */
static bool start(struct jack *jack)
{
	static const char *const names[CHANNELS] = { "left", "right" };
	uint32_t rate = jack->get_sample_rate(jack->client);
	uint32_t frames = jack->get_buffer_size(jack->client);
	if (rate != SAMPLE_RATE || frames != FRAMES)
		return fail("the JACK server runs %u frames at %u Hz; start it with -r %d -p %d",
			    frames, rate, SAMPLE_RATE, FRAMES);
	for (int channel = 0; channel < CHANNELS; channel++) {
		jack->ports[channel] = jack->port_register(
			jack->client, names[channel], "32 bit float mono audio", PORT_IS_OUTPUT, 0);
		if (!jack->ports[channel])
			return fail("the JACK server has no room for a port");
	}
	jack->on_shutdown(jack->client, shut_down, jack);
	if (jack->set_process_callback(jack->client, process, jack) || jack->activate(jack->client))
		return fail("the JACK server does not activate the client");
	return true;
}

bool drive_with_jack(struct engine *engine)
{
	struct jack jack = { .engine = engine };
	if (!connect_to_server(&jack))
		return false;
	bool ok = start(&jack);
	if (ok)
		work_until_over(engine);
	/* This joins the callback's thread, as release and recovery require. */
	jack.client_close(jack.client);
	return jack.has_lost_server ? fail("the JACK server stopped") : ok;
}
