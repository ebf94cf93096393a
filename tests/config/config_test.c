#include "support/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "config/config.h"

static struct lm_settings settings;
static struct lm_error err;

static int enter_scratch(void **state)
{
	static char folder[] = "/tmp/lagmap-config-XXXXXX";
	*state = folder;
	return !mkdtemp(folder) || chdir(folder);
}

static int leave_scratch(void **state)
{
	lm_settings_deinit(&settings);
	unlink("lagmap.yml");
	unlink("local.yml");
	return rmdir(*state);
}

static void put_file(const char *path, const char *text)
{
	unlink(path);
	if (text)
		assert_int_equal(lm_file_write(path, lm_span_of(text), &err), 0);
}

static int try_load(const char *shared, const char *local, struct lm_config_flags flags)
{
	put_file("lagmap.yml", shared);
	put_file("local.yml", local);
	lm_settings_deinit(&settings);
	return lm_settings_init(&settings, &flags, &err);
}

#define load(shared, local, ...) \
	assert_int_equal(try_load(shared, local, (struct lm_config_flags){ __VA_ARGS__ }), 0)

/* What applies, as "detector.parameter=value@origin" or "detector:off". */
static void assert_overrides(const char *expected)
{
	struct lm_buf text = { 0 };
	lm_vec_for_each(const struct lm_override, at, &settings.overrides) {
		if (at->applies && at->parameter)
			lm_buf_printf(&text, "%s.%s=%s@%s;", at->detector, at->parameter, at->value,
				      at->parameter_origin);
		else if (at->applies && at->is_off)
			lm_buf_printf(&text, "%s:off;", at->detector);
	}
	assert_string_equal(lm_buf_text(&text), expected);
	lm_buf_deinit(&text);
}

static const char every_key[] =
	"project: {package: com.example.app, process: 'com.example.*', source_root: app/src,\n"
	"          mapping: mapping.txt}\n"
	"scenario: {name: cold, start: {name: bindApplication}, end: Choreographer#doFrame*}\n"
	"runner: {mode: gradle, iterations: 5, duration_ms: 12000, reset_policy: force-stop,\n"
	"  buffer_kb: 131072, atrace_categories: [am, wm], environment: true, sampling: 200,\n"
	"  compose_names: false, activity: .Main, device: 1234, command: ./go.sh,\n"
	"  gradle_task: ':bench:check', gradle_args: [--offline], gradle: ./gradlew,\n"
	"  project_root: ., timeout_s: 3600}\n"
	"detectors:\n"
	"  main_thread_block: {min_slice_ms: 24}\n"
	"  gc_pressure: off\n"
	"domains: [{slice: feed_*, module: ':feed', hint: 'Loader.kt:52'}]\n"
	"instrumentation: {temp_prefix: TMP_, allowed: [app/src/main]}\n";

static void every_key_is_read(void **state)
{
	(void)state;
	load(every_key, NULL, 0);
	assert_string_equal(settings.process, "com.example.*");
	assert_string_equal(settings.scenario, "cold");
	assert_string_equal(settings.start, "bindApplication");
	assert_string_equal(settings.end, "Choreographer#doFrame*");
	assert_string_equal(settings.temp_prefix, "TMP_");
	assert_string_equal(settings.domains.items[0].hint, "Loader.kt:52");
	assert_string_equal(settings.out_directory, ".lagmap/out");
	assert_string_equal(settings.warnings.items[0],
			    "lagmap.yml:2: project.mapping: there is no file mapping.txt, so "
			    "nothing is retraced");
	assert_true(settings.runner.sampling_hz);
	assert_overrides("main_thread_block.min_slice_ms=24@lagmap.yml:10;gc_pressure:off;");
}

static void nothing_said_gives_the_defaults(void **state)
{
	(void)state;
	const char *const texts[] = { NULL, "", "# only this\n", "---\n",
				      "project:\ndomains: ~\n" };
	for (size_t i = 0; i < LM_COUNT(texts); i++) {
		load(texts[i], NULL, 0);
		assert_true(!settings.process && !settings.scenario && !settings.window_is_launch);
		assert_string_equal(settings.temp_prefix, "AGENTTMP_");
		assert_int_equal(settings.sha != NULL, texts[i] != NULL);
	}
}

static void local_merges_by_key_and_replaces_lists(void **state)
{
	(void)state;
	load("project: {package: app, process: other}\n"
	     "detectors: {a: {x: 1, y: 2}, b: false, c: {z: 3}}\n"
	     "domains: [{slice: one}, {slice: two}]\n",
	     "project: {process: null}\n"
	     "detectors: {a: {y: 5}, b: true, c: false}\n"
	     "domains: [{slice: three}]\n",
	     0);
	assert_string_equal(settings.process, "app");
	assert_overrides("a.x=1@lagmap.yml:2;a.y=5@local.yml:2;c:off;");
	assert_int_equal(settings.domains.count, 1);
	assert_string_equal(settings.domains.items[0].slice, "three");
}

static void the_later_word_on_the_window_wins(void **state)
{
	(void)state;
	const char *launch = "scenario: {window: launch}", *anchor = "scenario: {start: a}";
	load(launch, anchor, 0);
	assert_true(!settings.window_is_launch && settings.start);
	load(anchor, launch, 0);
	assert_true(settings.window_is_launch && !settings.start);
	load(launch, NULL, .end = "b");
	assert_true(!settings.window_is_launch && settings.end);
}

static const char two_scenarios[] = "detectors: {a: {x: 1, y: 2}}\n"
				    "runner: {sampling: true}\n"
				    "scenarios:\n"
				    "  cold: {window: launch}\n"
				    "  scroll:\n"
				    "    start: fling\n"
				    "    runner: {sampling: 0}\n"
				    "    detectors: {a: {y: 9}, b: false}\n";

static void a_scenario_lies_over_the_top_level(void **state)
{
	(void)state;
	load(two_scenarios, NULL, .scenario = "scroll");
	assert_overrides("a.x=1@lagmap.yml:1;a.y=9@lagmap.yml:8;b:off;");
	assert_string_equal(settings.out_directory, ".lagmap/out/scroll");
	assert_true(!settings.runner.sampling_hz && !settings.scenario_was_guessed);

	load(two_scenarios, NULL, 0);
	assert_string_equal(settings.scenario, "cold");
	assert_overrides("a.x=1@lagmap.yml:1;a.y=2@lagmap.yml:1;");
	assert_true(settings.runner.sampling_hz && settings.scenario_was_guessed);

	assert_int_equal(
		try_load(two_scenarios, NULL, (struct lm_config_flags){ .scenario = "scrol" }),
		LM_EUSAGE);
	assert_string_equal(err.message, "lagmap.yml has no scenario 'scrol', only cold, scroll; "
					 "did you mean 'scroll'?");
}

static void flags_beat_the_config(void **state)
{
	(void)state;
	const char *text =
		"project: {process: p}\ndetectors: {a: {x: 1, y: 2}, b: false, c: false}";
	const char *const set[] = { "a.x=3", "a.x=4", "b.glob=k=v.*" };
	load(text, NULL, .process = "q", .set = set, .set_count = 3);
	assert_string_equal(settings.process, "q");
	assert_overrides("a.y=2@lagmap.yml:2;c:off;a.x=4@--set a.x=4;"
			 "b.glob=k=v.*@--set b.glob=k=v.*;");
	load(text, NULL, .set = set, .set_count = 1, .defaults = true);
	assert_overrides("b:off;c:off;a.x=3@--set a.x=3;");
}

static void aliases_and_merge_keys_work(void **state)
{
	(void)state;
	load("_loose: &loose {x: 1, y: 2}\n"
	     "detectors:\n"
	     "  a: {y: 3, <<: *loose, _why: noisy}\n"
	     "  b: *loose\n",
	     NULL, 0);
	assert_overrides("a.y=3@lagmap.yml:3;a.x=1@lagmap.yml:1;b.x=1@lagmap.yml:1;"
			 "b.y=2@lagmap.yml:1;");
}

static void no_break_spaces_are_spaces_except_in_a_value(void **state)
{
	(void)state;
	load("domains:\n\u00a0\u00a0-\u00a0slice:\u00a0a\u00a0b\n", NULL, 0);
	assert_string_equal(settings.domains.items[0].slice, "a\u00a0b");
}

static void assert_refused(const char *shared, const char *local, const char *message)
{
	assert_int_equal(try_load(shared, local, (struct lm_config_flags){ 0 }), LM_EUSAGE);
	if (!strstr(err.message, message))
		fail_msg("expected \"%s\", got \"%s\"", message, err.message);
}

static void an_error_names_the_place_and_the_cure(void **state)
{
	(void)state;
	static const char *const cases[][2] = {
		{ "project:\n  pakage: a",
		  "yml:2: unknown key 'pakage' in project; did you mean 'package'?" },
		{ "\nzzzzdomains_list: []",
		  "yml:2: unknown key 'zzzzdomains_list'; the nearest valid key is 'domains'" },
		{ "project:\npackage: a",
		  "yml:2: unknown key 'package', which belongs indented under 'project'" },
		{ "scenarios:\n  a:\n    runner: {mod: launch}",
		  "yml:3: unknown key 'mod' in scenarios.a.runner" },
		{ "runner: {iterations: five}",
		  "runner.iterations takes a whole number above 0, not 'five'" },
		{ "runner: {mode: lunch}",
		  "runner.mode takes launch, command or gradle, not 'lunch'" },
		{ "runner: {environment: 2}", "runner.environment takes true or false" },
		{ "runner: {sampling: -1}", "runner.sampling takes true, false or a whole number" },
		{ "runner: {atrace_categories: am}", "takes a list" },
		{ "instrumentation: {allowed: [[a]]}", "takes text in its list, not a list" },
		{ "instrumentation: {temp_prefix: ''}", "instrumentation.temp_prefix is empty" },
		{ "project: app", "project takes keys" },
		{ "project: {process: [a]}", "project.process takes text, not a list" },
		{ "domains:\n- module: m", "yml:2: an entry of domains needs a 'slice'" },
		{ "detectors: {a: 5}", "detectors.a takes false, true or parameters" },
		{ "detectors: {a: {x:5}}", "x:5 takes a number or text" },
		{ "scenario:\n  start: a\n  window: launch",
		  "yml:3: scenario.window stands in place" },
		{ "scenario: {start: a}\nscenarios: {b: {}}", "cannot stand beside 'scenarios'" },
		{ "scenarios: {../up: {}}", "needs a name that suits a directory" },
		{ "project: {}\nproject: {}",
		  "yml:2: 'project' was already given at lagmap.yml:1" },
		{ "project:\n\tpackage: a", "yml:2: not valid YAML" },
		{ "project:\n\tpackage: a", "indent with spaces" },
		{ "scenario:\n  end: *doFrame",
		  "yml:2: *doFrame refers to no YAML anchor; put a glob" },
		{ "scenario:\n  end: *.app", "put a glob that starts with * in quotes" },
		{ "scenario:\n  end: \"a\n\n\nrunner: {}", "yml:2: not valid YAML" },
		{ "project: {}\n---\nrunner: {}", "yml:2: a second document" },
		{ "scenario:\n  end: \u201cdone\u201d",
		  "yml:2: \u201cdone\u201d has curly quotes" },
		{ "scenario:\n  end: Gr\xf6sse", "is not UTF-8" },
		{ "```yaml\nproject: {}\n```", "remove the lines of Markdown" },
		{ "- a", "yml:1: expected lines of the form" },
	};
	for (size_t i = 0; i < LM_COUNT(cases); i++)
		assert_refused(cases[i][0], NULL, cases[i][1]);
	assert_refused("", "\nruner: {}",
		       "local.yml:2: unknown key 'runer'; did you mean 'runner'?");
}

static void limits_are_refused(void **state)
{
	(void)state;
	struct lm_buf text = { 0 };
	lm_buf_puts(&text, "_deep: ");
	for (int i = 0; i < 100000; i++)
		lm_buf_putc(&text, '[');
	assert_refused(lm_buf_text(&text), NULL, "nested more than 32 deep");

	text.size = 0;
	lm_buf_puts(&text, "_0: &0 [a, a]\n");
	for (int i = 1; i < 60; i++)
		lm_buf_printf(&text, "_%d: &%d [*%d, *%d]\n", i, i, i - 1, i - 1);
	assert_refused(lm_buf_text(&text), NULL, "more than 100000 values");
	lm_buf_deinit(&text);
}

static void a_damaged_config_loads_or_names_its_line(void **state)
{
	(void)state;
	uint64_t seed = 1;
	const char marks[] = "{}[]:,'\"&*<-_ \n\t#|\xff";
	for (int round = 0; round < 600; round++) {
		char text[sizeof(every_key)];
		memcpy(text, every_key, sizeof(text));
		text[test_below(&seed, sizeof(text) - 1)] = marks[test_below(&seed, sizeof(marks))];
		int rc =
			try_load(text, round % 2 ? every_key : NULL, (struct lm_config_flags){ 0 });
		assert_true(!rc || (rc == LM_EUSAGE && strstr(err.message, ".yml:")));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_key_is_read),
		cmocka_unit_test(nothing_said_gives_the_defaults),
		cmocka_unit_test(local_merges_by_key_and_replaces_lists),
		cmocka_unit_test(the_later_word_on_the_window_wins),
		cmocka_unit_test(a_scenario_lies_over_the_top_level),
		cmocka_unit_test(flags_beat_the_config),
		cmocka_unit_test(aliases_and_merge_keys_work),
		cmocka_unit_test(no_break_spaces_are_spaces_except_in_a_value),
		cmocka_unit_test(an_error_names_the_place_and_the_cure),
		cmocka_unit_test(limits_are_refused),
		cmocka_unit_test(a_damaged_config_loads_or_names_its_line),
	};
	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
