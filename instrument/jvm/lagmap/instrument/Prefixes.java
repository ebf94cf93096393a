package lagmap.instrument;

import java.util.Arrays;
import java.util.List;

/** Which classes --include and --exclude leave to be traced. An exclusion always wins. */
final class Prefixes {
    private final List<String> included;
    private final List<String> excluded;

    Prefixes(List<String> included, List<String> excluded) {
        this.included = spell(included);
        this.excluded = spell(excluded);
    }

    boolean admit(String className) {
        return (included.isEmpty() || included.stream().anyMatch(className::startsWith))
                && excluded.stream().noneMatch(className::startsWith);
    }

    /** Those of --include that start none of the names, and so are probably mistyped. */
    List<String> unmatched(List<String> classNames) {
        return included.stream()
                .filter(prefix -> classNames.stream().noneMatch(name -> name.startsWith(prefix)))
                .toList();
    }

    /** People write com/shop/ and com.shop.** too, and lists with commas. */
    private static List<String> spell(List<String> given) {
        return given.stream()
                .flatMap(list -> Arrays.stream(list.split(",")))
                .filter(prefix -> !prefix.isBlank())
                .map(prefix -> prefix.strip().replace('/', '.').replaceFirst("\\*+$", ""))
                .toList();
    }
}
