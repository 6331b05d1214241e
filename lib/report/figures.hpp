#pragma once

#include "report/page.hpp"

namespace bellwether {

/// The eigenvalues with the stability disc, and the contraction against the learning rate.
/// `listed` adds to the eigenvalues that the analysis computed.
[[nodiscard]] Figures spectrum_figures(const Analysis& analysis,
                                       const std::vector<Eigenvalue>& listed);

/// Whether the subject has states in one or two dimensions.
[[nodiscard]] bool has_state_figures(const Subject& subject);

/// The values, the visits and the unstable mode, for states in one or two dimensions. `weights` or
/// `mode` may be empty. `where` ends the first caption's first sentence.
[[nodiscard]] Figures state_figures(const Subject& subject, const Vector& weights,
                                    const Vector& mode, const std::string& where = "");

/// The errors and the rates against beta, or against gamma if there is one beta.
[[nodiscard]] Figures path_figures(const Study& study);

}  // namespace bellwether
